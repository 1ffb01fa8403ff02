"""The controller's programs that an inventory calls on: scripts, `pipe` lookups and ansible-vault.

Neither a command nor what it prints is ever shown, since any of them may hold a secret.
"""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from hermes_ops.inventory.mistakes import Place, Unusable
from hermes_ops.yamlfile.read import MAX_CHARACTERS

SECONDS = 120.0  # long enough to unlock a password manager
VAULT_HEADER = "$ANSIBLE_VAULT;"


class Failed(Exception):
    """Completes the sentence "The program ..."."""


def output(command: Sequence[str], folder: Path | None = None, stdin: IO[bytes] | None = None) -> str:
    import subprocess

    deadline = time.monotonic() + SECONDS
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=stdin or subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=not os.isatty(0),  # which leaves it no terminal to prompt on
        )
    except OSError as error:
        raise Failed(f"cannot be started ({error.strerror})") from None
    except ValueError:
        raise Failed("holds a NUL character") from None
    with process:
        assert process.stdout
        try:
            printed = _read(process.stdout.fileno(), deadline)
            if status := process.wait(max(deadline - time.monotonic(), 0)):
                raise Failed(f"exited with status {status}")
            return printed.decode("utf-8-sig")
        except (TimeoutError, subprocess.TimeoutExpired):
            seen = f"took more than {SECONDS:g} seconds"
        except UnicodeDecodeError:
            seen = "printed something that is not UTF-8 text"
        finally:
            process.kill()
    raise Failed(seen)


def _read(pipe: int, deadline: float) -> bytearray:
    import selectors

    printed = bytearray()
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while (left := deadline - time.monotonic()) > 0 and selector.select(left):
            if not (chunk := os.read(pipe, 65536)):
                return printed
            printed += chunk
            if len(printed) > MAX_CHARACTERS:
                raise Failed(f"printed more than {MAX_CHARACTERS:,} bytes")
    raise TimeoutError


def decrypt(ciphertext: str, vault_ids: Sequence[str], place: Place) -> str:
    """Runs in the user's own folder, where ansible-vault finds their ansible.cfg."""
    import tempfile

    command = ["ansible-vault", "decrypt", "--output=-", *(f"--vault-id={each}" for each in vault_ids)]
    with tempfile.TemporaryFile() as file:
        file.write("\n".join(line.strip() for line in ciphertext.strip().splitlines()).encode())
        file.seek(0)
        try:
            return output(command, stdin=file)
        except Failed as failure:
            fix = "Put it on PATH, and name the right password with --vault-password-file or --vault-id."
            raise Unusable(place, f"is encrypted, and ansible-vault {failure}. {fix}") from None
