"""Files that a command writes for the user."""

from pathlib import Path

import click


def require_absent(*paths: Path) -> None:
    if taken := [str(path) for path in paths if path.exists() or path.is_symlink()]:
        raise click.UsageError(f"{', '.join(taken)} is there already, and stays. Name another with -o.")


def write(files: dict[Path, str], mode: str = "x") -> None:
    for path, text in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open(mode, encoding="utf-8", errors="replace", newline="") as file:
                file.write(text)
        except OSError as error:
            raise click.FileError(str(path), error.strerror) from None
