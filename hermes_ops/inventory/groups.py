"""Ansible's groups and hosts, and the order in which their variables apply."""

from graphlib import CycleError, TopologicalSorter
from itertools import pairwise, product

import yaml
from msgspec import Struct, field

from hermes_ops.inventory import hostnames
from hermes_ops.inventory.mistakes import Mistakes, Near, Place, Unusable
from hermes_ops.inventory.schema import CONNECTION, HOST
from hermes_ops.inventory.scope import ALL, OURS, Member, Variables
from hermes_ops.inventory.tree import Parsed, Tree
from hermes_ops.inventory.values import Document, Value, key_path

UNGROUPED = "ungrouped"
_SECTIONS = ("hosts", "children", "vars")


class _Group(Struct):
    hosts: dict[str, None] = field(default_factory=dict)
    children: dict[str, Place] = field(default_factory=dict)
    inline: list[Variables] = field(default_factory=list)
    priority: int = 1
    depth: int = 0


class Groups:
    def __init__(self, tree: Tree, mistakes: Mistakes) -> None:
        self.hosts: dict[str, Member] = {}
        self._mistakes = mistakes
        self._groups = {ALL: _Group(children={UNGROUPED: Place("")}), UNGROUPED: _Group()}
        for document, root in tree.sources(self._groups):
            for name, (key, node) in document.entries(root, "").items():
                self._add_group(document, name, node, document.place(key, key_path("", name)))
        self._find_ungrouped()
        self._measure_depths()
        self.members = {name: self._members(name) for name in self._groups}
        self.hosts = {name: self.hosts[name] for name in self.members[ALL]}  # in Ansible's order
        self._hand_out_variables(tree)

    def listed_in(self, group: str) -> tuple[list[str], list[str]]:
        """The group's own children and hosts."""
        return list(self._groups[group].children), [] if group == ALL else list(self._groups[group].hosts)

    def _add_group(self, document: Document, name: str, node: yaml.Node, place: Place) -> None:
        group = self._groups.setdefault(name, _Group())
        if not self._is_mapping(node, place, "a group: a mapping with hosts, children or vars"):
            return
        for section, (key, body) in document.entries(node, place.key).items():
            at = document.place(key, key_path(place.key, section))
            if section not in _SECTIONS:
                message = "unknown key. A group has hosts, children and vars, and variables go under vars."
                self._mistakes.add(at, message, Near(section, _SECTIONS))
            elif section == "vars":
                group.inline.append(self._variables(document, body, at))
                self._set_priority(group)
            else:
                for entry, content, where in self._listed(document, body, at):
                    if section == "hosts":
                        self._add_hosts(document, group, entry, content, where)
                    else:
                        self._add_group(document, entry, content, where)
                        group.children[entry] = where

    def _listed(self, document: Document, node: yaml.Node, at: Place) -> list[tuple[str, yaml.Node, Place]]:
        if isinstance(node, yaml.ScalarNode) and node.tag.endswith(":str"):  # Ansible takes one bare name
            return [(node.value, yaml.MappingNode("tag:yaml.org,2002:map", []), at)]
        if not self._is_mapping(node, at, "a mapping: one `name:` on each line, with no dash"):
            return []
        return [
            (name, content, document.place(key, key_path(at.key, name)))
            for name, (key, content) in document.entries(node, at.key).items()
        ]

    def _add_hosts(self, document: Document, group: _Group, key: str, node: yaml.Node, at: Place) -> None:
        variables = self._variables(document, node, at)
        try:
            if key == OURS and OURS not in variables and variables.keys() & HOST.keys:
                raise Unusable(at, "these settings are listed as a host. Indent them under their host.")
            names, port = hostnames.expand(key, at)
            if len(self.hosts) + sum(name not in self.hosts for name in names) > hostnames.MAX_HOSTS:
                raise Unusable(at, hostnames.TOO_MANY)
        except Unusable as unusable:
            self._mistakes.add(unusable.place, unusable.message)
            return
        for name in names:
            if name not in self.hosts:
                self.hosts[name] = Member(
                    name, at, own=[{"ansible_port": Value(at, port, port)}] if port else []
                )
            self.hosts[name].own.append(variables)
            group.hosts[name] = None

    def _variables(self, document: Document, node: yaml.Node, at: Place) -> Variables:
        if not self._is_mapping(node, at, "a mapping of variables"):
            return {}
        variables: Variables = document.value(node, at._replace(key="")).data
        for name, value in variables.items():
            self._check_name(name, value)
        return variables

    def _check_name(self, name: str, value: Value) -> None:
        """Any name is free for templates, but these were meant for us and would be passed over."""
        if name == OURS:
            return
        if name != (lower := name.lower()) and (lower == OURS or lower in CONNECTION):
            self._mistakes.add(value.place, "must be in lower case.", Near(name, [lower]))
        elif name.startswith(f"{OURS}."):
            self._mistakes.add(
                value.place, "dots do not nest. Write `hermes` as a mapping: {hermes: {KEY: ...}}."
            )
        elif isinstance(value.data, dict) and value.data.keys() & HOST.keys and _is_slip_for(OURS, name):
            self._mistakes.add(value.place, "holds settings that nothing reads.", Near(name, [OURS]))

    def _is_mapping(self, node: yaml.Node, place: Place, expected: str) -> bool:
        if isinstance(node, yaml.MappingNode) and node.tag.endswith((":map", "!unsafe")):
            return True
        if not node.tag.endswith(":null"):
            self._mistakes.add(place, f"expected {expected}.")
        return False

    def _set_priority(self, group: _Group) -> None:
        if priority := group.inline[-1].get("ansible_group_priority"):
            try:
                group.priority = int(priority.text)
            except ValueError:
                self._mistakes.add(priority.place, "expected a whole number.")

    def _find_ungrouped(self) -> None:
        named = (group for name, group in self._groups.items() if name not in (ALL, UNGROUPED))
        grouped = {host for group in named for host in group.hosts}
        loose = (*self._groups[UNGROUPED].hosts, *self.hosts)
        self._groups[UNGROUPED].hosts = {name: None for name in loose if name not in grouped}

    def _children_first(self) -> list[str]:
        """Puts every group under `all`, and cuts each cycle so that checking can go on."""
        graph = {name: group.children for name, group in self._groups.items()}
        while True:
            adopted = {ALL, *(child for children in graph.values() for child in children)}
            graph[ALL].update({name: Place("") for name in graph if name not in adopted})
            try:
                return list(TopologicalSorter(graph).static_order())
            except CycleError as error:
                cycle = error.args[1][::-1]
            parent, child = max(pairwise(cycle), key=lambda step: graph[step[0]][step[1]])
            message = f"a group contains itself: {' > '.join(cycle)}. Remove one step."
            self._mistakes.add(graph[parent].pop(child), message)

    def _measure_depths(self) -> None:
        """A group's depth is its longest way down from `all`."""
        for name in reversed(self._children_first()):
            for child in self._groups[name].children:
                self._groups[child].depth = max(self._groups[child].depth, self._groups[name].depth + 1)

    def _members(self, name: str) -> tuple[str, ...]:
        """Breadth first, which is the order that Ansible's `group[0:2]` counts in."""
        queue, seen = [name], {name}
        for parent in queue:
            unseen = [child for child in self._groups[parent].children if child not in seen]
            queue += unseen
            seen.update(unseen)
        return tuple(dict.fromkeys(host for group in queue for host in self._groups[group].hosts))

    def _hand_out_variables(self, tree: Tree) -> None:
        """As in Ansible, any file in group_vars/ outranks all inline `vars`, with `all` lowest in each."""

        def read(files: Parsed) -> list[Variables]:
            return [self._variables(document, root, document.place(root)) for document, root in files]

        groups, hosts = self._groups, self.hosts
        rising = sorted(groups, key=lambda name: (groups[name].depth, groups[name].priority, name))
        for name in rising:
            for member in self.members[name]:
                hosts[member].groups.append(name)
                hosts[member].inherited += groups[name].inline
        for folder, name in [*product(tree.folders, rising[:1]), *product(tree.folders, rising[1:])]:
            if filed := read(tree.variables(folder, "group_vars", name)):
                for member in self.members[name]:
                    hosts[member].inherited += filed
        self.extra = read(tree.extra_variables())
        for host in hosts.values():
            for folder in tree.folders:
                host.own += read(tree.variables(folder, "host_vars", host.name))
            host.own += self.extra


def _is_slip_for(word: str, typed: str) -> bool:
    """With letters swapped, or one left out."""
    return sorted(typed) == sorted(word) or any(typed == word[:n] + word[n + 1 :] for n in range(len(word)))
