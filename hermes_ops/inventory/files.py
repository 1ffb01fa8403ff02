"""Which files make up an inventory, and reading them."""

import os
from collections.abc import Iterator
from pathlib import Path

import yaml

from hermes_ops.inventory.mistakes import InventoryError, Mistake, Mistakes, Place, Unusable
from hermes_ops.inventory.values import Document
from hermes_ops.shipped import TEMPLATES
from hermes_ops.yamlfile.read import BOM, MAX_CHARACTERS, YamlError, compose, decode

VARIABLE = "HERMES_OPS_INVENTORY"
_SUFFIXES = ("", ".yml", ".yaml", ".json")  # in the order that Ansible tries them
_NOT_SOURCES = {"group_vars", "host_vars", "vars_plugins", "templates", "files"}


def find(path: Path | None) -> Path:
    if path is None and os.environ.get(VARIABLE):
        path = Path(os.environ[VARIABLE])
    for candidate in [os.path.expanduser(path)] if path else ["inventory.yml", "inventory"]:
        if os.path.exists(candidate):
            return Path(os.path.abspath(candidate))
    message = f"no such file or folder. Name an inventory with -i or ${VARIABLE}."
    raise InventoryError([Mistake(str(path or "inventory.yml"), 0, "", message)])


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
    for base in (folder, folder / "templates", TEMPLATES):
        path = base / os.path.expanduser(name)
        if os.path.isfile(path):
            label = _label(path, folder)
            return label, read_text(path, label)
    message = "the file is not beside the inventory, in its templates/ or among the shipped templates."
    raise Unusable(wanted_at, message)


class Files:
    """The YAML files of one inventory. After a file that cannot be read, `intact` is false."""

    def __init__(self, path: Path, mistakes: Mistakes) -> None:
        self.folder = path if path.is_dir() else path.parent
        self.intact = True
        self._path = path
        self._mistakes = mistakes
        self._vars = {
            kind: {entry.name: entry for entry in self._list(self.folder / kind)}
            for kind in ("group_vars", "host_vars")
            if (self.folder / kind).is_dir()
        }

    def sources(self) -> Iterator[tuple[Document, yaml.Node]]:
        """The files that list groups and hosts."""
        return self._read(self._sources_in(self.folder) if self._path.is_dir() else iter([self._path]))

    def variables(self, kind: str, name: str) -> Iterator[tuple[Document, yaml.Node]]:
        """The files of one group in group_vars/, or of one host in host_vars/."""
        entries = self._vars.get(kind, {})
        found = [entries[name + suffix] for suffix in _SUFFIXES if name + suffix in entries]
        for hidden in found[1:]:
            message = f"is hidden by {_label(found[0], self.folder)}, which alone is read. Merge the two."
            self._mistakes.add(Place(_label(hidden, self.folder)), message)
        if found:
            yield from self._read(self._variables_in(found[0]))

    def _sources_in(self, folder: Path) -> Iterator[Path]:
        for path in self._list(folder):
            if path.is_dir():
                if path.name not in _NOT_SOURCES:
                    yield from self._sources_in(path)
            elif path.suffix in (*_SUFFIXES, ".ini") and (path.suffix or folder == self.folder):
                yield path

    def _variables_in(self, path: Path) -> Iterator[Path]:
        if not path.is_dir():
            yield path
            return
        for entry in self._list(path):
            if entry.suffix in (("",) if entry.is_dir() else _SUFFIXES):
                yield from self._variables_in(entry)

    def _list(self, folder: Path) -> list[Path]:
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            self._fail(Place(_label(folder, self.folder)), f"cannot be read: {error.strerror}.")
            return []
        return [folder / name for name in names if not name.startswith(".") and not name.endswith("~")]

    def _read(self, paths: Iterator[Path]) -> Iterator[tuple[Document, yaml.Node]]:
        for path in paths:
            label = _label(path, self.folder)
            try:
                if node := _compose(path, label):
                    yield Document(label, self._mistakes), node
            except Unusable as unusable:
                self._fail(unusable.place, unusable.message)

    def _fail(self, place: Place, message: str) -> None:
        self._mistakes.add(place, message)
        self.intact = False


def _compose(path: Path, label: str) -> yaml.Node | None:
    if path.suffix == ".ini":
        raise Unusable(Place(label, 1), "INI inventories are not supported by this release. Write YAML.")
    text = read_text(path, label)
    if text.startswith("$ANSIBLE_VAULT;"):
        # It may set `hermes`, and leaving those values out would read as dropping them.
        message = "this release cannot open an encrypted file. Encrypt single values, or use lookups."
        raise Unusable(Place(label, 1), message)
    try:
        node = compose(text)
    except YamlError as error:
        raise Unusable(Place(label, error.line), f"not valid YAML: {error.cause}.") from None
    if node is None or node.tag.endswith(":null"):
        return None
    if not isinstance(node, yaml.MappingNode):
        raise Unusable(Place(label, node.start_mark.line + 1), "expected YAML with `key: value` lines.")
    return node


def _label(path: Path, folder: Path) -> str:
    return str(path.relative_to(folder) if path.is_relative_to(folder) else path)
