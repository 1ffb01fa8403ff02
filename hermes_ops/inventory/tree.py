"""Which files make up an inventory, and the form that each is in."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import yaml

from hermes_ops.inventory import extra, listing, nodes, programs
from hermes_ops.inventory.files import VARS_FOLDERS, label_of, read_text
from hermes_ops.inventory.mistakes import InventoryError, Mistake, Mistakes, Place, Unusable
from hermes_ops.inventory.sources import VARIABLE, Sources
from hermes_ops.inventory.values import Document
from hermes_ops.yamlfile.read import YamlError, compose

Parsed = Iterator[tuple[Document, yaml.Node]]

_SUFFIXES = ("", ".yml", ".yaml", ".json")  # in the order that Ansible tries them
_NOT_SOURCES = {*VARS_FOLDERS, "vars_plugins", "templates", "files", "skills"}
_LEFT_BEHIND = (".bak", ".orig", ".swp", ".retry", ".md", ".txt", ".j2", ".schema.json")
_FIRST_LINE = re.compile(r"^[ \t]*([^\s#;].*)", re.MULTILINE)
_YAML_LINE = re.compile(r"---|[{%]|- |(?:[^\s\[]*[^\s:]|\S+ +):(?:\s|$)")


class Tree:
    """A file that cannot be read makes `intact` false."""

    def __init__(self, sources: Sources, mistakes: Mistakes) -> None:
        self.intact = True
        self._given = sources
        self._mistakes = mistakes
        self._sources = _find(sources)
        paths = [source for source in self._sources if isinstance(source, Path)]
        self.folders = list(dict.fromkeys(path if path.is_dir() else path.parent for path in paths))
        self.folder = self.folders[0] if self.folders else Path.cwd()
        self.name = paths[0].name if paths else "--inventory"
        self._vars = {
            (folder, kind): {entry.name: entry for entry in self._list(folder / kind)}
            for folder in self.folders
            for kind in VARS_FOLDERS
            if (folder / kind).is_dir()
        }

    def sources(self, groups: Iterable[str]) -> Parsed:
        """What lists groups and hosts. `groups` is a live view of those that have been read."""
        for source in self._sources:
            if isinstance(source, list):
                names = [(nodes.scalar(name, 1), nodes.mapping([], 1)) for name in source]
                root = nodes.nested(("ungrouped", "hosts"), nodes.mapping(names, 1), 1)
                yield Document("--inventory", self._mistakes), root
                continue
            for path in self._sources_in(source, top=True) if source.is_dir() else [source]:
                with self._noting_failure():
                    yield from self._script(path) if _is_program(path) else self._source(path, groups)

    def variables(self, folder: Path, kind: str, name: str) -> Parsed:
        """The files of one group in group_vars/, or of one host in host_vars/."""
        if not (entries := self._vars.get((folder, kind))):
            return
        found = [entries[name + suffix] for suffix in _SUFFIXES if name + suffix in entries]
        for hidden in found[1:]:
            message = f"is hidden by {self._label(found[0])}, which alone is read. Merge the two."
            self._mistakes.add(Place(self._label(hidden)), message)
        for path in self._variables_in(found[0]) if found else ():
            with self._noting_failure():
                yield from _yaml(*self._open(path))

    def extra_variables(self) -> Parsed:
        for text in map(str.strip, self._given.extra):
            document = Document(extra.LABEL, self._mistakes)
            with self._noting_failure():
                if text.startswith("@"):
                    yield from _yaml(*self._open(Path(os.path.abspath(os.path.expanduser(text[1:])))))
                elif text.startswith(("{", "[")):
                    yield from _yaml(document, text)
                else:
                    yield document, extra.pairs(text)

    def _source(self, path: Path, groups: Iterable[str]) -> Parsed:
        document, text = self._open(path)
        if text.startswith("#!") and path.suffix not in (*_SUFFIXES[1:], ".ini"):
            raise Unusable(Place(document.file, 1), "is a script that may not be run. Use `chmod +x` on it.")
        if _is_ini(path, text):
            from hermes_ops.inventory.ini import Ini

            yield from (
                (document, root) for root in Ini(document.file, set(groups), self._mistakes).read(text)
            )
            return
        for _, root in _yaml(document, text):
            if any(key.value == "plugin" and node.tag.endswith(":str") for key, node in root.value):
                fix = "Save what `ansible-inventory --list --export` prints, or call that from a script."
                raise Unusable(document.place(root, "plugin"), f"inventory plugins are not supported. {fix}")
            if _is_json(text) and listing.is_listing(root):
                yield from ((document, group) for group in listing.read(document, root))
            else:
                yield document, root

    def _script(self, path: Path) -> Parsed:
        document = Document(self._label(path), self._mistakes)

        def ask(*arguments: str) -> yaml.Node | None:
            try:
                printed = programs.output([str(path), *arguments])
            except programs.Failed as failure:
                message = f"the script {failure}. Run it with {arguments[0]} to see why."
                raise Unusable(Place(document.file), message) from None
            return next((root for _, root in _yaml(document, printed)), None)

        if not (root := ask("--list")):
            raise Unusable(Place(document.file), "the script printed nothing for --list. It must print JSON.")
        yield from ((document, group) for group in listing.read(document, root, partial(ask, "--host")))

    def _open(self, path: Path) -> tuple[Document, str]:
        label = self._label(path)
        text = read_text(path, label)
        if encrypted := text.startswith(programs.VAULT_HEADER):
            # Always needed: it may set `hermes`, and leaving those values out would read as dropping them.
            text = programs.decrypt(text, self._given.vault_ids, Place(label))
        return Document(label, self._mistakes, encrypted), text

    def _sources_in(self, folder: Path, top: bool = False) -> Iterator[Path]:
        for path in self._list(folder):
            if path.is_dir():
                if path.name not in _NOT_SOURCES and not (path / "SKILL.md").exists():
                    yield from self._sources_in(path)
            elif path.name.endswith(_LEFT_BEHIND):
                continue
            elif path.suffix in (*_SUFFIXES[1:], ".ini") or (top and (not path.suffix or _is_program(path))):
                yield path

    def _variables_in(self, path: Path) -> Iterator[Path]:
        if not path.is_dir():
            yield path
            return
        for entry in self._list(path):
            if entry.suffix in (("",) if entry.is_dir() else _SUFFIXES):
                yield from self._variables_in(entry)

    def _list(self, folder: Path) -> list[Path]:
        with self._noting_failure():
            try:
                names = sorted(os.listdir(folder))
            except OSError as error:
                raise Unusable(Place(self._label(folder)), f"cannot be read: {error.strerror}.") from None
            return [folder / name for name in names if not name.startswith(".") and not name.endswith("~")]
        return []

    def _label(self, path: Path) -> str:
        return label_of(path, self.folder)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except Unusable as unusable:
            self._mistakes.add(unusable.place, unusable.message)
            self.intact = False


def _find(sources: Sources) -> list[Path | list[str]]:
    """Each is a file, a folder, or the names of `-i a,b`."""
    default = "inventory" if os.path.exists("inventory") and not os.path.exists("inventory.yml") else None
    found: list[Path | list[str]] = []
    missing = []
    for name in map(str, sources.paths or [os.environ.get(VARIABLE) or default or "inventory.yml"]):
        if os.path.exists(path := os.path.expanduser(name)):
            found.append(Path(os.path.abspath(path)))
        elif "," in name and "/" not in name:
            found.append(list(dict.fromkeys(name.replace(",", " ").split())))
        else:
            fix = f"Name an inventory with -i or ${VARIABLE}, or start one with `hermes-ops init`."
            missing.append(Mistake(name, 0, "", f"no such file or folder. {fix}"))
    if missing:
        raise InventoryError(missing)
    return found


def _is_program(path: Path) -> bool:
    """The mode alone says nothing: on some file systems every file is executable."""
    if not path.is_file() or not os.access(path, os.X_OK | os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(4).startswith((b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"))


def _is_ini(path: Path, text: str) -> bool:
    if path.suffix in (*_SUFFIXES[1:], ".ini"):
        return path.suffix == ".ini"
    first = _FIRST_LINE.search(text)
    return not first or not _YAML_LINE.match(first[1])


def _is_json(text: str) -> bool:
    return re.match(r'\s*\{\s*"', text) is not None


def _yaml(document: Document, text: str) -> Parsed:
    """The one mapping in `text`, if there is any."""
    try:
        root = compose(listing.as_yaml(text) if _is_json(text) else text)
    except YamlError as error:
        form = "JSON" if _is_json(text) else "YAML"
        raise Unusable(Place(document.file, error.line), f"not valid {form}: {error.cause}.") from None
    if isinstance(root, yaml.MappingNode):
        yield document, root
    elif root and not root.tag.endswith(":null"):
        raise Unusable(document.place(root), "expected YAML with `key: value` lines, or a JSON object.")
