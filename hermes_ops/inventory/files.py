"""Reading the text files that an inventory is made of, or names."""

import os
from itertools import takewhile
from pathlib import Path

from hermes_ops.inventory.mistakes import Place, Unusable
from hermes_ops.shipped import TEMPLATES
from hermes_ops.yamlfile.read import BOM, MAX_CHARACTERS, YamlError, decode

VARS_FOLDERS = ("group_vars", "host_vars")


def read_text(path: Path, label: str) -> str:
    """The same text whatever the file's line ends, and with or without a byte-order mark."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CHARACTERS + 1)
        if len(data) > MAX_CHARACTERS:
            raise Unusable(Place(label), f"is larger than {MAX_CHARACTERS:,} bytes. Split or shorten it.")
        return decode(data).removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise Unusable(Place(label), f"cannot be read: {error.strerror}.") from None
    except YamlError as error:
        raise Unusable(Place(label, error.line), f"{error.cause}.") from None


def read_beside(folder: Path, name: str, wanted_at: Place) -> tuple[str, str]:
    """The label and text of a file that the inventory names."""
    own = _own_folder(folder, wanted_at)
    for base in (own, own / "templates", folder, folder / "templates", TEMPLATES):
        path = base / os.path.expanduser(name)
        if os.path.isfile(path):
            label = label_of(path, folder)
            return label, read_text(path, label)
    message = "the file is not beside the inventory, in its templates/ or among the shipped templates."
    raise Unusable(wanted_at, message)


def _own_folder(folder: Path, place: Place) -> Path:
    """Of several inventories, the folder of the one that `place` is in."""
    return folder.joinpath(*takewhile(lambda part: part not in VARS_FOLDERS, Path(place.file).parts[:-1]))


def label_of(path: Path, folder: Path) -> str:
    """How messages name a file."""
    return str(path).removeprefix(os.path.join(folder, ""))
