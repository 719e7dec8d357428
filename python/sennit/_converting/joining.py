"""Joins the values that several paths have, into one value that is right after any of them.

A `Join` is a plan. It lists the leaves that the paths must give as results of their sub-programs,
and it builds the joined values from the results of the equation that chooses among those.
"""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from types import BuiltinMethodType, CellType, FunctionType, MethodType
from typing import Any, TypeVar

from .. import _core
from .._state.types import Type
from .._tracer import Image, Operand, Tracer
from . import casting, copies, indexing, lowering
from .hints import item_hint
from .state import (
    IN_REGION,
    Change,
    Changes,
    Region,
    apply_changes,
    current,
    freeze,
    is_frozen,
    is_newer,
    is_owned,
    own,
)
from .values import (
    SCALAR_CLASSES,
    Choice,
    Lazy,
    Marker,
    Run,
    contents_of,
    holds_traced,
    is_instance_with_fields,
    parts_of,
    refuse,
    set_contents,
)

T = TypeVar("T")

_BOUND = (MethodType, BuiltinMethodType, functools.partial)


@dataclass(eq=False)
class Path:
    """One way through a region, or with no region, the way that leads up to a loop."""

    region: Region | None
    changes: Changes
    value: Any = None

    def contents(self, holder: Any) -> Any:
        """Returns what an object holds at the end of this path."""
        change = self.changes.get(id(holder))
        return contents_of(holder) if change is None else change.contents

    def has_made(self, value: Any) -> bool:
        """Tells whether an object exists only on this path."""
        return self.region is not None and is_newer(value, self.region)

    def emit(self, step: Callable[[], T]) -> T:
        """Calls a function that records equations at the end of this path."""
        if self.region is None:
            return step()
        changed = [holder for holder, _ in self.changes.values() if self.has_made(holder)]
        before = [Change(holder, contents_of(holder)) for holder in changed]

        def with_changes() -> T:
            apply_changes(self.changes)
            return step()

        result, _ = self.region.run(with_changes)
        for holder, contents in before:
            set_contents(holder, contents)
        return result


@dataclass
class Leaf:
    """A result of the sub-programs, and its value on each path that has one."""

    type: Type
    values: dict[Path, Any]


@dataclass
class _Building:
    """The results of the equation, and the objects that have been built from them so far."""

    results: list[Any]
    built: dict[Hashable, Any] = field(default_factory=dict)


ByPath = dict[Path, Any]
Build = Callable[[_Building], Any]


def _is_leaf(value: Any) -> bool:
    if isinstance(value, (Operand, Image)):
        return True
    return type(value) in SCALAR_CLASSES.values() and _core.type_tag(value) in SCALAR_CLASSES


def _is_mutable(value: Any) -> bool:
    return type(value) in (list, dict) or (is_owned(value) and is_instance_with_fields(value))


def _shape(value: Any, path: Path) -> Any:
    """Values of one shape are joined part by part. Those of several shapes become a choice."""
    if _is_leaf(value):
        return _core.type_of(value)
    if type(value) is list:
        return list
    if isinstance(value, tuple):
        return (type(value), len(value))
    if _is_mutable(value):
        arity = len(value.args) if isinstance(value, BaseException) else 0
        return (type(value), arity, tuple(map(repr, path.contents(value))))
    if type(value) is set:
        return frozenset(path.contents(value))
    return id(value)


def _is_same(left: Any, right: Any) -> bool:
    if left is right:
        return True
    is_constant = type(left) is type(right) and type(left) in SCALAR_CLASSES.values()
    return is_constant and repr(left) == repr(right)


def _parts(contents: Any) -> Iterable[Any]:
    return contents.values() if isinstance(contents, dict) else contents


def _references(target: Any, parts: Iterable[Any]) -> int:
    """Counts an object among some values, and inside those that cannot change."""
    count = 0
    for part in parts:
        if part is target:
            count += 1
        elif isinstance(part, FunctionType):
            count += _references(target, part.__defaults__ or ())
        elif isinstance(part, (tuple, *_BOUND)):
            count += _references(target, parts_of(part))
    return count


def _is_shared(value: Any, path: Path) -> bool:
    """Tells whether an older object has more than the one name under which it is being joined."""
    count = _references(value, [path.value])
    for owned in current.get().owned.values():
        holder = owned.value
        if type(holder) is CellType:
            count += _references(value, [path.contents(holder)])
        elif type(holder) is Choice:
            count += _references(value, holder.options)
        elif _is_mutable(holder):
            count += _references(value, _parts(path.contents(holder)))
    return count > 1


def _refuse_if_tied_to(value: Any, path: Path) -> None:
    """Refuses an object that cannot be taken apart, if it holds what exists only on one path."""
    if isinstance(value, FunctionType):
        is_tied = any(path.has_made(cell) for cell in value.__closure__ or ())
    elif isinstance(value, _BOUND):
        is_tied = any(path.has_made(part) or isinstance(part, Tracer) for part in parts_of(value))
    else:
        is_tied = path.has_made(value) and (isinstance(value, Lazy) or holds_traced(value))
    if is_tied:
        refuse(
            f"a function or an iterator that is made {IN_REGION} cannot be used after that; "
            "keep its result instead"
        )


class Join:
    """The plan for joining the values and the changes of some paths."""

    def __init__(self, paths: list[Path], region: Region) -> None:
        """`region` is the first that any of the paths goes through."""
        self.leaves: list[Leaf] = []
        #: Two plans with equal signatures have the same leaves, and build alike.
        self.signature: list[Any] = []
        self._plans: dict[Hashable, Build] = {}
        self._frozen: set[Hashable] = set()
        self._copies: dict[Hashable, list[tuple[Path, int]]] = {}

        changed = {key: each.holder for path in paths for key, each in path.changes.items()}
        holders = [
            each for each in changed.values() if is_owned(each) and not is_newer(each, region)
        ]
        holders.sort(key=lambda holder: current.get().owned[id(holder)].birth)
        self._value = self._join({path: path.value for path in paths}, False)
        self._changes = [(holder, self._join_change(holder, paths)) for holder in holders]

        # An object that has gone into two copies was one object on that path, and is two now.
        counts = Counter(source for sources in self._copies.values() for source in sources)
        for key, sources in self._copies.items():
            if any(counts[source] > 1 for source in sources):
                self._frozen.add(key)
            self.signature.append(key in self._frozen)

    def build(self, results: list[Any]) -> tuple[Any, Changes]:
        """Returns the joined value and changes, given a result for each leaf."""
        building = _Building(results)
        changes = {id(holder): Change(holder, build(building)) for holder, build in self._changes}
        return self._value(building), changes

    # ---- Objects that exist before the paths part ----

    def _join_change(self, holder: Any, paths: list[Path]) -> Build:
        self.signature.append(id(holder))
        contents = {path: path.contents(holder) for path in paths}
        first, *others = contents.values()
        if type(holder) is CellType:
            if any(each is Marker.DROPPED for each in contents.values()):
                return lambda _: Marker.DROPPED
            return self._join(contents, False)
        if type(holder) is Choice:
            possible = tuple(sorted(set(first).union(*others)))
            self.signature.append(possible)
            return lambda _: possible
        if type(holder) is list:
            return self._join_changed_list(holder, contents)
        if type(holder) is set:
            if any(other != first for other in others):
                refuse(f"a set cannot change {IN_REGION}; use a list")
            return lambda _: first
        if any(list(other) != list(first) for other in others):
            refuse(
                f"a {type(holder).__name__} cannot gain or lose a field {IN_REGION}; "
                "give it the field beforehand, with None or another default"
            )
        return self._join_fields(contents, False)

    def _join_changed_list(self, before: list[Any], contents: ByPath) -> Build:
        kept = []
        for first, *others in zip(before, *contents.values(), strict=False):
            if any(other is not first for other in others):
                break
            kept.append(first)
        self.signature.append(len(kept))
        rest = self._join_items({path: each[len(kept) :] for path, each in contents.items()}, False)
        return lambda building: kept + rest(building)

    # ---- Values. `is_shared` says that what holds them has another name. ----

    def _join(self, values: ByPath, is_shared: bool) -> Build:
        first, *others = values.values()
        if all(_is_same(first, other) for other in others) and self._exists_outside(values):
            self.signature.append(repr(first) if _is_leaf(first) else id(first))
            return lambda _: first

        key = tuple((path, id(value)) for path, value in values.items())
        if key in self._plans and not _is_leaf(first):
            self.signature.append(list(self._plans).index(key))
            if is_shared:
                self._frozen.add(key)
            return self._plans[key]

        def build_once(building: _Building) -> Any:
            if key not in building.built:
                building.built[key] = build(building)
            return building.built[key]

        if not _is_leaf(first):
            self._plans[key] = build_once
        shapes = {_shape(value, path) for path, value in values.items()}
        if len(shapes) > 1 or type(first) is Choice:
            build = self._join_options(values, is_shared)
        else:
            build = self._join_alike(values, key, is_shared)
        return build if _is_leaf(first) else build_once

    def _exists_outside(self, values: ByPath) -> bool:
        """Tells whether a value that all the paths have can be used after them as it is."""
        if len({path.region for path in values}) > 1:
            return True
        path, value = next(iter(values.items()))
        if isinstance(value, (Tracer, tuple)):
            return False
        if _is_mutable(value) or type(value) in (Choice, set):
            return not path.has_made(value) and (is_owned(value) or not holds_traced(value))
        _refuse_if_tied_to(value, path)
        return True

    def _add_leaf(self, leaf_type: Type, values: ByPath) -> Build:
        place = len(self.leaves)
        self.leaves.append(Leaf(leaf_type, values))
        self.signature.append(leaf_type)
        return lambda building: building.results[place]

    def _join_options(self, values: ByPath, is_shared: bool) -> Build:
        groups: dict[Hashable, ByPath] = {}
        shapes: dict[Path, dict[int, Hashable]] = {}
        for path, value in values.items():
            options = {0: value}
            if type(value) is Choice:
                options = {i: value.options[i] for i in path.contents(value)}
                is_shared = is_shared or self._is_choice_shared(value, path)
            shapes[path] = {}
            for place, option in options.items():
                shape = _shape(option, path)
                while path in groups.get(shape, ()):
                    shape = (shape,)
                groups.setdefault(shape, {})[path] = option
                shapes[path][place] = shape

        self.signature.append((Choice, len(groups)))
        builds = [self._join(group, is_shared) for group in groups.values()]
        if len(builds) == 1:
            return builds[0]

        codes = dict(zip(groups, indexing.codes_for(len(groups)), strict=False))
        indices = {}
        for path, value in values.items():
            table = {place: codes[shape] for place, shape in shapes[path].items()}
            indices[path] = _index_on(path, value, table)
        index = self._add_leaf(_core.type_of(next(iter(codes.values()))), indices)
        unions = [value.union for value in values.values() if type(value) is Choice]

        def build_choice(building: _Building) -> Choice:
            traced_index = index(building)
            choice = Choice(lambda: traced_index, [build(building) for build in builds])
            choice.union = next(filter(None, unions), None)
            return own(choice)

        return build_choice

    @staticmethod
    def _is_choice_shared(choice: Choice, path: Path) -> bool:
        has_mutable = any(map(_is_mutable, choice.options))
        return has_mutable and not path.has_made(choice) and _is_shared(choice, path)

    def _join_alike(self, values: ByPath, key: Hashable, is_shared: bool) -> Build:
        first = next(iter(values.values()))
        if _is_leaf(first):
            return self._add_leaf(_core.type_of(first), values)
        self.signature.append(type(first))
        if isinstance(first, tuple):
            items = self._join_items(values, is_shared)
            return lambda building: copies.sequence_like(first, items(building))

        self._copies[key] = [(path, id(value)) for path, value in values.items()]
        for path, value in values.items():
            is_old = not path.has_made(value)
            if is_frozen(value) or not is_owned(value) or (is_old and _is_shared(value, path)):
                is_shared = True
        if is_shared:
            self._frozen.add(key)
            for path, value in values.items():
                if not path.has_made(value):
                    freeze(value)

        contents = {path: path.contents(value) for path, value in values.items()}
        if type(first) is set:
            return lambda _: own(set(next(iter(contents.values()))), is_frozen=key in self._frozen)
        join_parts = self._join_items if type(first) is list else self._join_fields
        parts = join_parts(contents, is_shared)

        def build_copy(building: _Building) -> Any:
            copy = parts(building)
            if type(first) not in (list, dict):
                copy = copies.instance_like(first, copy)
            return own(copy, is_frozen=key in self._frozen)

        return build_copy

    def _join_fields(self, contents: ByPath, is_shared: bool) -> Build:
        names = list(next(iter(contents.values())))
        self.signature.append(names)
        builds = {
            name: self._join({path: fields[name] for path, fields in contents.items()}, is_shared)
            for name in names
        }
        return lambda building: {name: build(building) for name, build in builds.items()}

    def _join_items(self, contents: ByPath, is_shared: bool) -> Build:
        layouts = {tuple(type(item) is Run for item in items) for items in contents.values()}
        if len(layouts) > 1:
            run = self._join_as_run(contents)
            return lambda building: [run(building)]

        [layout] = layouts
        self.signature.append(layout)
        builds = []
        for i, is_run in enumerate(layout):
            if is_run:
                build = self._join_as_run({path: [items[i]] for path, items in contents.items()})
            else:
                build = self._join({path: items[i] for path, items in contents.items()}, is_shared)
            builds.append(build)
        return lambda building: [build(building) for build in builds]

    def _join_as_run(self, contents: ByPath) -> Build:
        pieces = {path: _pieces_on(path, items) for path, items in contents.items()}
        wanted = lowering.list_type([piece for each in pieces.values() for piece in each])
        lists = {path: _list_on(path, each, wanted) for path, each in pieces.items()}
        leaf = self._add_leaf(wanted, lists)
        hint = item_hint([item for items in contents.values() for item in items])
        return lambda building: Run(leaf(building), hint)


def _index_on(path: Path, value: Any, table: dict[int, Any]) -> Any:
    """Returns the index of the joined choice, given what it is for each option of the value."""
    any_code = next(iter(table.values()))
    if len(table) == 1:
        return any_code
    whole_table = [table.get(i, any_code) for i in range(len(value.options))]
    return path.emit(lambda: indexing.pick(value.index(), whole_table))


def _pieces_on(path: Path, items: list[Any]) -> list[Any]:
    def lowered() -> list[Any]:
        freeze(tuple(items))
        return lowering.lower_list(items)

    return path.emit(lowered)


def _list_on(path: Path, pieces: list[Any], wanted: Type) -> Any:
    return path.emit(lambda: lowering.join_pieces(pieces, wanted))


def results_on(path: Path | None, leaves: list[Leaf]) -> list[Any]:
    """Returns what a sub-program gives for each leaf. It must be the one that is being traced."""
    return [
        casting.cast(
            leaf.values[path] if path in leaf.values else casting.blank(leaf.type), leaf.type
        )
        for leaf in leaves
    ]
