"""Reading files, and replacing them whole or not at all."""

from __future__ import annotations

import errno
import json
import os
import stat
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused

MAX_FILE_BYTES = 4 * 1024 * 1024
_FIRST_READ = 64 * 1024


class Edited(HostError):
    def __init__(self, path: str) -> None:
        super().__init__("files", f"{path} was edited meanwhile.", "Run this again.", "edited")


def read(path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
    """None if the file is absent. One that is there and cannot be read is an OSError."""
    try:
        with open(path, "rb") as file:
            # A small read first: /proc/sys refuses a large one.
            content = file.read(_FIRST_READ)
            if len(content) == _FIRST_READ:
                content += file.read(limit)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if len(content) > limit:
        raise OSError(errno.EFBIG, f"Larger than the limit of {limit >> 20} MB", path)
    return content


def peek(path: str) -> str:
    """The text of a file that is only a clue, so that absent and unreadable both mean empty."""
    try:
        return (read(path) or b"").decode("utf-8", "replace")
    except OSError:
        return ""


def peek_json(path: str) -> dict[str, Any]:
    try:
        document = json.loads(peek(path))
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def write_obstacle(path: str) -> str | None:
    """Why `replace` could not keep this file as its owner has it."""
    real = os.path.realpath(path)
    folder = os.path.dirname(real)
    if os.path.isdir(folder) and not os.access(folder, os.W_OK, effective_ids=True):
        return f"is in a folder that cannot be written, {folder}"
    if not os.path.exists(real):
        return None
    status = os.stat(real)
    if os.geteuid() not in (0, status.st_uid):
        mend = f"`chown {os.geteuid()}:{os.getegid()}` as root gives it back"
        return f"belongs to uid {status.st_uid}, and Hermes runs as uid {os.geteuid()} ({mend})"
    return None if status.st_mode & stat.S_IWUSR else "is read-only"


def replace(path: str, content: bytes | None, last_look: Callable[[], None] = lambda: None) -> None:
    """Atomic, through any symlink, keeping owner and mode. A new file is private. None removes the file."""
    real = os.path.realpath(path)
    draft = draft_of(real)
    discard(draft)
    if content is None:
        last_look()
        discard(real)
        return
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            if os.path.exists(real):
                old = os.stat(real)
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        last_look()
        os.replace(draft, real)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        discard(draft)
    folder = os.open(os.path.dirname(real), os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def replace_unedited(path: str, old: bytes | None, new: bytes | None) -> None:
    """Raises Edited, and leaves their version, if someone writes the file before we do."""
    with ExitStack() as stack:
        # It follows the old file through the rename, and so shows even an edit made in that instant.
        before = stack.enter_context(open(path, "rb")) if os.path.exists(path) else None

        def require_old() -> None:
            if read(path) != old:
                raise Edited(path)

        replace(path, new, require_old)
        if before and (theirs := before.read()) != old:
            replace(path, theirs)
            raise Edited(path)


def replace_json(path: str, document: object) -> None:
    replace(path, json.dumps(document, indent=1).encode())


def draft_of(path: str) -> str:
    """One fixed name, since writers hold the lock: a draft left by a crash is found again."""
    return os.path.realpath(path) + ".hermes-ops-draft"


def discard(path: str) -> None:
    if os.path.lexists(path):
        os.unlink(path)


def require_room(folder: str, needed: int) -> None:
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    disk = os.statvfs(folder)
    if (free := disk.f_bavail * disk.f_frsize) < needed:
        detail = f"{folder} has {free >> 20} MB free, and this needs {(needed >> 20) + 1} MB."
        raise Refused("disk", detail, "Free some space.", "no_room")


def as_check(error: HostError | OSError) -> Check:
    if isinstance(error, HostError):
        return error.check
    fix = "Free some space, or mend the file's owner and mode, then run this again."
    return Check("write", "fail", f"{error.filename}: {error.strerror}.", fix, "write_failed")
