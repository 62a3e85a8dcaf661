"""Puts files under a prefix and takes them away again. SCons never sees the prefix, as it would read # and $."""

import os
import shutil
from pathlib import Path, PurePosixPath

# What the last installation wrote, a path a line, so that any version can remove it wherever the tree now is.
MANIFEST = "share/cltap/installed-files"


def read_manifest(root: Path) -> list[str]:
    names = (root / MANIFEST).read_text(encoding="utf-8").splitlines()
    for name in names:
        if name.startswith("/") or ".." in PurePosixPath(name).parts:
            raise OSError(f"{root / MANIFEST} names {name}, which is outside {root}")
    return [name for name in names if name]


def put(path: Path, content: Path | str) -> None:
    """In one step, since running programs may have the older file mapped."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    try:
        if isinstance(content, Path):
            shutil.copyfile(content, draft)
        else:
            draft.write_bytes(os.fsencode(content))
        is_program = isinstance(content, Path) and content.suffix != ".so" and content.stat().st_mode & 0o100
        draft.chmod(0o755 if is_program else 0o644)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove(root: Path, names: list[str]) -> None:
    """With the folders of our own that this empties. Shared ones, such as bin, stay."""
    for name in names:
        (root / name).unlink(missing_ok=True)
        for folder in PurePosixPath(name).parents:
            if "cltap" in folder.parts and (root / folder).is_dir() and not any((root / folder).iterdir()):
                (root / folder).rmdir()


def install(root: Path, files: dict[str, Path | str]) -> None:
    """Each file is a copy of a path, or a text."""
    older = read_manifest(root) if (root / MANIFEST).exists() else []
    names = sorted(files) + [MANIFEST]
    stale = [name for name in older if name not in names]
    mask = os.umask(0o022)
    try:
        # First, so that an installation that fails halfway can be removed.
        put(root / MANIFEST, "".join(f"{name}\n" for name in stale + names))
        for name, content in files.items():
            put(root / name, content)
        remove(root, stale)
        put(root / MANIFEST, "".join(f"{name}\n" for name in names))
    finally:
        os.umask(mask)


def uninstall(root: Path) -> None:
    if not (root / MANIFEST).exists():
        raise OSError(f"cltap is not installed in {root}: there is no {MANIFEST}; give the prefix=DIR that it had")
    remove(root, read_manifest(root))
