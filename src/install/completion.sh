# shellcheck shell=bash
# Completion for bash. The command knows the candidates: see src/cli/complete.c.

_cltap() {
    local i word words=() starts=() line=${COMP_LINE:0:COMP_POINT}
    # bash has cut the words at = and : too.
    for ((i = 0; i <= COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]-}
        if ((i > 1)) && [[ $line != [[:space:]]* ]]; then
            words[-1]+=$word
        else
            words+=("$word")
            starts+=("$i")
        fi
        line=${line#*"$word"}
    done

    COMPREPLY=()
    while IFS= read -r line; do
        case $line in
        :files) compopt -o default ;;
        ":program "*)
            i=${starts[${line#* }]}
            if declare -F _command_offset >/dev/null; then
                _command_offset "$i" # of bash-completion
            elif ((i == COMP_CWORD)); then
                compopt -o filenames
                mapfile -t COMPREPLY < <(compgen -c -- "${words[-1]}")
            else
                compopt -o default
            fi
            return
            ;;
        *) COMPREPLY+=("${line%%$'\t'*}") ;;
        esac
    done < <("${words[0]/#\~/$HOME}" complete "${words[@]:1}" 2>/dev/null)
}

complete -F _cltap cltap
