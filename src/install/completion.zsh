#compdef cltap
# Completion for zsh. The command knows the candidates: see src/cli/complete.c.

local line has_files status_=1
local -a candidates
for line in ${(f)"$(${(Q)${words[1]/#\~/$HOME}} complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"}; do
    case $line in
    :files) has_files=1 ;;
    ":program "*)
        shift ${line#* } words
        ((CURRENT -= ${line#* }))
        _normal
        return
        ;;
    *) candidates+=("${${${line%%$'\t'*}//:/\\:}}${${line#*$'\t'}:+:${line#*$'\t'}}") ;;
    esac
done

compset -P 1 '--*='
_describe cltap candidates && status_=0
[[ -n $has_files ]] && _files && status_=0
return status_
