"""Telling whether two folders hold the same files. The controller uses this too."""

from __future__ import annotations

import os
from collections.abc import Iterator
from hashlib import sha256

from hermes_ops.model.digest import digest

# What tools leave behind, which is nobody's edit.
_LITTER = frozenset({".git", "__pycache__", ".DS_Store", ".pytest_cache"})
EXECUTABLE = "x"
_CHUNK = 1 << 16


def walk(folder: str, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything but folders, by relative path. Links are not followed."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name in _LITTER:
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from walk(entry.path, f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name, entry


def file_digest(path: str, mode: int) -> str:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        content = sha256(chunk := os.read(descriptor, _CHUNK))
        while len(chunk) == _CHUNK:
            content.update(chunk := os.read(descriptor, _CHUNK))
    finally:
        os.close(descriptor)
    return content.hexdigest()[:32] + (EXECUTABLE if mode & 0o100 else "")


def manifest(folder: str) -> dict[str, str]:
    return {
        path: file_digest(entry.path, entry.stat().st_mode)
        if entry.is_file(follow_symlinks=False)
        else "not a file"
        for path, entry in walk(folder)
    }


def summary(files: dict[str, str]) -> str:
    return digest("\0".join(sorted(map("\0".join, files.items()))))


def signature(folder: str) -> str:
    """Changes with any write, even one that keeps a file's size and date, and reads no file."""
    return summary({path: str(entry.stat(follow_symlinks=False).st_ctime_ns) for path, entry in walk(folder)})
