"""Make a YAML file hold the wanted data by changing as little of its text as possible."""

from __future__ import annotations

import re
from typing import Any

import yaml

from hermes_ops.yamlfile import block, flow, render
from hermes_ops.yamlfile.align import aligned
from hermes_ops.yamlfile.layout import Entry, Layout, Span
from hermes_ops.yamlfile.read import BOM, TAG, YamlError, line_at, parse_shared, same
from hermes_ops.yamlfile.splices import BlockScalarEnd, Splices

_DOCUMENT_END = re.compile(r"(?<![^\r\n])\.\.\.")
_GONE: Any = object()  # the value of a key or an anchor that is not there


def rewrite(text: str, wanted: dict[Any, Any]) -> str:
    """The text, changed so that `parse` gives exactly `wanted`. Raises YamlError if that cannot be done."""
    if same(parse_shared(text), wanted):
        return text
    layout = Layout(text)
    result = BOM * text.startswith(BOM) + _Editor(layout).edit(wanted)
    try:
        got = parse_shared(result)
    except YamlError as error:
        line = min(error.line, line_at(text, len(text.rstrip())))
        raise YamlError(line, f"the edited file would not parse: {error.cause}") from None
    if not same(got, wanted):
        cause = "the edited file would not read back as declared; make this change by hand"
        raise YamlError(_line_of_difference(layout, got, wanted), cause)
    return result


class _Editor:
    """Walks the whole file in order, so that each alias is compared with what its anchor has become."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.splices = Splices(layout)
        self.anchors: dict[str, Any] = {}
        self.unterminated: Span | None = None  # a block scalar that ends the file without a newline

    def edit(self, wanted: dict[Any, Any]) -> str:
        root = self.layout.root
        if root is None or isinstance(root.node, yaml.ScalarNode):
            self._fill_empty_document(wanted)
        elif not self._edit_within(root, wanted):
            flow.replace(self.splices, root, wanted)
        elif not wanted and _DOCUMENT_END.search(self.layout.syntax) and "---" not in self.layout.syntax:
            # `...` may not end a document that never began.
            self.splices.insert_lines(self.layout.next_line(root.end), ["{}"])
        if self.unterminated and self.splices.changes_anything_after(self.unterminated.end):
            # It gains a newline, which `-` keeps out of its value.
            header = self.layout.block_header(self.unterminated)
            self.splices.put(*header.span(), header.group().replace("+", "").replace("-", "") + "-")
        return self.splices.result()

    def _fill_empty_document(self, wanted: dict[Any, Any]) -> None:
        layout = self.layout
        if layout.root and layout.root.start < layout.root.end:
            self.splices.put(layout.root.start, layout.root.end, "")
        document_end = _DOCUMENT_END.search(layout.syntax)
        index = document_end.start() if document_end else len(layout.text)
        self.splices.insert_lines(index, render.block(wanted, 0, layout.indents))

    def _edit_entry(self, parent: Span, entry: Entry, value: Any) -> None:
        if entry.key and not self._keep(entry.key):
            flow.replace(self.splices, entry.key, self.layout.data(entry.key))
        if not self._edit_within(entry.value, value):
            if parent.style == "block":
                block.replace(self.splices, parent, entry, value)
            else:
                flow.replace(self.splices, entry.value, value)
        if entry.value.anchor:
            self.anchors[entry.value.anchor] = value

    def _keep(self, key: Span) -> bool:
        if _is_merge(key):
            return True
        if key.anchor:
            self.anchors[key.anchor] = self.layout.data(key)
        return self._edit_within(key, self.layout.data(key))

    def _edit_within(self, place: Span, value: Any) -> bool:
        """Edit what is in `place` to give `value`. False, with nothing done, if it must be replaced."""
        if place.alias:
            return same(self.anchors.get(place.alias, _GONE), value)
        if (
            place.node.tag == TAG + "map"
            and isinstance(value, dict)
            and place.entries
            and place.style != "pair"
        ):
            return self._edit_mapping(place, value)
        if place.node.tag == TAG + "seq" and isinstance(value, list) and place.entries:
            return self._edit_list(place, value)
        if not same(self.layout.data(place), value):
            return False
        for entry in place.entries:  # of a `!!set`, an `!!omap` or a pair
            self._edit_entry(place, entry, self.layout.data(entry.value))
        if place.is_block_scalar:
            self._protect(place, value)
        return True

    def _protect(self, scalar: Span, value: Any) -> None:
        layout = self.layout
        keeps = "+" in layout.block_header(scalar).group()
        needs_newline = str(value).endswith("\n")
        closes = BlockScalarEnd(scalar.column, keeps, needs_newline)
        self.splices.put(scalar.end, scalar.end, "", closes)
        if layout.lacks_final_newline and layout.text[scalar.end :] == layout.newline and not needs_newline:
            self.unterminated = scalar

    def _edit_mapping(self, place: Span, wanted: dict[Any, Any]) -> bool:
        data = self.layout.data
        keys = {
            i: data(entry.key)
            for i, entry in enumerate(place.entries)
            if entry.key and not _is_merge(entry.key)
        }
        winner = {key: index for index, key in keys.items()}
        wanted_types = {key: type(key) for key in wanted}
        stays = {
            index
            for index, key in keys.items()
            if wanted_types.get(key) is type(key)
            # A key without `:` has no room for a value.
            and (place.entries[winner[key]].lead is not None or wanted[key] is None)
        }
        kept = set()
        given: dict[Any, Any] = {}
        for index, entry in enumerate(place.entries):
            if index in stays:
                key = keys[index]
                self._edit_entry(place, entry, wanted[key] if winner[key] == index else data(entry.value))
                kept.add(index)
            elif index not in keys and (merged := self._keep_merge(entry.value, wanted)) is not None:
                given.update(merged)
                kept.add(index)
        given.update({keys[index]: wanted[keys[index]] for index in stays})
        new = {key: value for key, value in wanted.items() if key not in given or not same(given[key], value)}
        last = len(place.entries) - 1 if place.style == "block" else max(kept, default=0)
        return self._rearrange(place, kept, {last: new} if new else {})

    def _keep_merge(self, place: Span, wanted: dict[Any, Any]) -> dict[Any, Any] | None:
        """What a `<<` brings in after the edit, or None if it must go because that is too much."""
        sources = [entry.value for entry in place.entries] if _is_list(place) else [place]
        merged: dict[Any, Any] = {}
        for source in reversed(sources):
            value = self.anchors.get(source.alias) if source.alias else self.layout.data(source)
            for mapping in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(mapping, dict) or not mapping.keys() <= wanted.keys():
                    return None
                merged.update(mapping)
        for source in sources:
            if not source.alias and not self._keep(source):
                flow.replace(self.splices, source, self.layout.data(source))
        return merged

    def _edit_list(self, place: Span, wanted: list[Any]) -> bool:
        old = self.layout.data(place)
        kept: set[int] = set()
        added: dict[int, Any] = {}
        for old_range, new_range in aligned(old, wanted):
            for index, new_index in zip(old_range, new_range, strict=False):
                self._edit_entry(place, place.entries[index], wanted[new_index])
                kept.add(index)
            if extra := new_range[len(old_range) :]:
                added[old_range.stop - 1] = wanted[extra.start : extra.stop]
        return self._rearrange(place, kept, added)

    def _rearrange(self, place: Span, kept: set[int], added: dict[int, Any]) -> bool:
        is_block = place.style == "block"
        if not kept and not (is_block and place is self.layout.root):
            return False
        if added or len(kept) < len(place.entries):
            (block if is_block else flow).rearrange(self.splices, place, kept, added)
        return True


def _is_merge(key: Span) -> bool:
    return key.node.tag == TAG + "merge"


def _is_list(place: Span) -> bool:
    return isinstance(place.node, yaml.SequenceNode) and not place.alias


def _line_of_difference(layout: Layout, got: dict[Any, Any], wanted: dict[Any, Any]) -> int:
    for entry in layout.root.entries if layout.root else []:
        if entry.key and not _is_merge(entry.key):
            key = layout.data(entry.key)
            if not same(got.get(key, _GONE), wanted.get(key, _GONE)):
                return line_at(layout.text, entry.start)
    return 1
