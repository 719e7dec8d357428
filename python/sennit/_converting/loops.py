"""Loops. One over Python values is unrolled, and a traced one becomes a `map` or a `while_loop`.

A loop's step is a function. It ends the loop by leaving with any kind, which is for the code around
the loop to catch.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import CellType
from typing import Any

from .. import _core
from .._ops import control
from .._ops.bodies import item_type, pack
from .._primitive import apply, bind, built_in
from .._program import build
from .._tracer import Tracer
from . import adopting, casting, indexing, lowering, paths
from .failures import Failure, plainly, throw
from .hints import item_hint
from .joining import Join, Path, results_on
from .paths import Arm, Kind, Outcomes, Results
from .state import (
    IN_REGION,
    Change,
    Changes,
    Region,
    apply_changes,
    assign,
    current,
    forget,
    freeze,
    is_newer,
    is_owned,
    new_cell,
    own,
    pushed,
)
from .values import (
    Choice,
    EarlierItemsError,
    Encoded,
    Lazy,
    Marker,
    Run,
    class_of,
    contents_of,
    is_open,
    refuse,
)

Body = Callable[[Any], object]

_MOST_TRACES_OF_A_STEP = 12
_MOST_STEPS_OF_AN_ITERATOR = 500

# ---- One step after another ----


def _trace_step(step: Callable[[], object], carried: Join | None) -> tuple[Arm, Path]:
    """Traces a step on inputs for what is carried. Also returns the path up to the step."""
    region = Region(repeats=True)
    inputs = [region.add_input(leaf.type) for leaf in carried.leaves] if carried else []
    # The step may change the objects that it is given, so the path has others.
    start = Path(region, carried.build(inputs)[1] if carried else {})

    def from_inputs() -> None:
        if carried is not None:
            apply_changes(carried.build(inputs)[1])
        step()

    return paths.trace_arm(region, from_inputs), start


def _settle(step: Callable[[], object], entry: Path) -> tuple[Arm, Join]:
    """Traces a step until what it gives to the next one has the form that it was given."""
    carried = None
    for _ in range(_MOST_TRACES_OF_A_STEP):
        arm, start = _trace_step(step, carried)
        ends = [arm.paths[Kind.NORMAL]] if Kind.NORMAL in arm.paths else []
        wider = Join([entry, start, *ends], arm.region)
        if wider.signature == carried.signature if carried else not wider.leaves:
            return arm, wider
        carried = wider
    refuse(
        "a variable of this loop gets a new shape or a new function at each step; "
        "keep data in a flat list, and make functions before the loop"
    )


def repeat(step: Callable[[], object]) -> None:
    """Records a loop that takes steps until one of them leaves."""
    entry = Path(None, {})
    arm, carried = _settle(step, entry)
    kinds = [kind for kind in arm.paths if kind is not Kind.NORMAL]
    if not kinds:
        refuse("this loop never ends; give it a condition or a `break`")
    exits = Results([arm], kinds)
    goes_on = -1
    codes = [goes_on if kind is Kind.NORMAL else kinds.index(kind) for kind in arm.paths]

    def state_after() -> tuple[Any, ...]:
        code = indexing.pick(arm.outcomes.index, codes)
        return code, results_on(arm.paths.get(Kind.NORMAL), carried.leaves), exits.leaves_of(arm)

    after, _ = arm.region.run(state_after)
    one_step = arm.region.finish(after)
    first = (goes_on, results_on(entry, carried.leaves), results_on(None, exits.leaves))
    types = _core.unflatten(_core.shape(first), list(map(_core.type_of, _core.leaves(first))))
    params = {
        "cond_ir": build(lambda state: state[0] == goes_on, (types,)),
        "body_ir": build(lambda state: one_step.call(*state[1]), (types,)),
        "max_iters": None,
    }
    code, _, results = bind(built_in("while_loop"), first, params)
    raise paths.Exit(Outcomes(exits.endings(results), code))


def _in_order(items: Any, hint: Any, body: Body) -> None:
    count = indexing.length_of(items)
    place = new_cell(0)
    done = object()

    def step() -> None:
        index = contents_of(place)
        paths.cond(index < count, lambda: None, lambda: paths.leave(done))
        assign(place, index + 1)
        body(adopting.adopt(apply("item", items, index), hint, is_frozen=True))

    def loop() -> None:
        try:
            repeat(step)
        finally:
            forget(place)

    paths.catching(done, loop)


# ---- All steps at once ----


def _trace_row(items: Any, hint: Any, body: Body, hidden: Changes) -> Arm | None:
    """Traces a step for any item. Returns None if it may end the loop."""
    region = Region(repeats=True)
    item = region.add_input(item_type(items))

    def step() -> None:
        apply_changes(hidden)
        body(adopting.adopt(item, hint, is_frozen=True))

    arm = paths.trace_arm(region, step)
    # A call that fails ends a `map` too, and no step waits to see whether another's will.
    return arm if set(arm.paths) - {Kind.UNHANDLED} == {Kind.NORMAL} else None


def _changed_lists(arm: Arm) -> list[Any] | None:
    """Returns the lists that a step changes, or None if it changes anything else that matters."""
    lists = []
    for holder, contents in arm.paths[Kind.NORMAL].changes.values():
        if not is_owned(holder) or is_newer(holder, arm.region) or type(holder) is Choice:
            continue
        if type(holder) is list:
            lists.append(holder)
        elif type(holder) is not CellType or (
            contents is not Marker.DROPPED and contents is not contents_of(holder)
        ):
            return None
    return lists


def _flattened(lists: Any) -> Any:
    empty = casting.cast([], _core.type_detail(lists))
    flat, _ = control.scan_leaves(
        lambda head, row: (apply("extend", head, row[0]), None), empty, [lists], None, False
    )
    return flat


def _appending_row(
    items: Any, hint: Any, body: Body, earlier: Changes
) -> tuple[Arm, list[list[Any]]] | None:
    """Traces a step with the earlier items of some lists hidden. Also returns what it appends."""
    arm = _trace_row(items, hint, body, earlier)
    changed = None if arm is None else _changed_lists(arm)
    if arm is None or changed is None or len(changed) != len(earlier):
        return None
    tails = []
    for each, [hidden] in earlier.values():
        contents = arm.paths[Kind.NORMAL].contents(each)
        if not contents or contents[0] is not hidden:
            return None
        tails.append(contents[1:])
    return arm, tails


def _at_once(items: Any, hint: Any, body: Body) -> bool:
    """Records a `map` and returns true, if the steps do nothing but append to lists."""
    arm = _trace_row(items, hint, body, {})
    lists = None if arm is None else _changed_lists(arm)
    if arm is None or lists is None:
        return False

    earlier = {id(each): Change(each, [Run(None)]) for each in lists}
    try:
        row = _appending_row(items, hint, body, earlier) if lists else (arm, [])
        if row is None:
            return False
        arm, tails = row
        appended = [(each, tail) for each, tail in zip(lists, tails, strict=True) if tail]
        rows = arm.paths[Kind.NORMAL].emit(lambda: tuple(_row_of(tail) for _, tail in appended))
    except EarlierItemsError as error:
        if not any(hidden is error.args[0] for _, [hidden] in earlier.values()):
            raise
        return False

    results = bind(built_in("map"), (items,), {"body": arm.region.finish(rows)})
    for (each, tail), result in zip(appended, results, strict=True):
        run = Run(result if _is_one_item(tail) else _flattened(result), item_hint(tail))
        apply_changes({id(each): Change(each, [*each, run])})
    return True


def _is_one_item(items: list[Any]) -> bool:
    return len(items) == 1 and type(items[0]) is not Run


def _row_of(tail: list[Any]) -> Any:
    """Returns what one step appends to a list, as one traced value."""
    freeze(tuple(tail))
    if not _is_one_item(tail):
        return lowering.as_traced_list(tail)
    item = lowering.lower(tail[0])
    return pack(item)


# ---- Going through anything ----


def _spend(iterator: Any) -> None:
    """Refuses an iterator whose place would depend on the run."""
    state = current.get()
    is_older = any(each.repeats and not is_newer(iterator, each) for each in state.regions)
    if id(iterator) in state.spent or is_older or (state.regions and not is_owned(iterator)):
        refuse(f"an iterator can be used only once, and not {IN_REGION}; make a list of it first")
    if state.regions or isinstance(iterator, Lazy):
        state.spent[id(iterator)] = iterator


def checked_iterator(iterable: Any) -> Any:
    """Returns `iter(iterable)`, for a Python value."""
    iterator = plainly(iter, iterable)
    if iterator is iterable:
        _spend(iterator)
    return iterator


@contextmanager
def going_through(*containers: Any) -> Iterator[None]:
    """In this block, changes to the containers are refused if the run could see them."""
    with ExitStack() as stack:
        for container in containers:
            stack.enter_context(pushed(current.get().iterated, container))
        yield


def unroll(iterable: Any, body: Body, sources: tuple[Any, ...] = ()) -> None:
    """Calls a function on each item of a Python iterable, which takes them from `sources`."""
    state = current.get()
    iterator = checked_iterator(iterable)
    is_iterator = iterator is iterable
    depth = len(state.forks)
    end = object()

    def has_opened(source: Any) -> bool:
        return is_owned(source) and is_open(source)

    def steps() -> Iterator[Callable[[], object]]:
        forked_steps = 0
        while (item := plainly(next, iterator, end)) is not end:
            if type(item) is not Run:
                yield lambda: body(adopting.adopt_leaf(item))
            if type(item) is Run or any(map(has_opened, (iterable, *sources))):
                refuse("this list's length changes while a loop goes through it; loop over a copy")
            if is_iterator and len(state.forks) > depth:
                state.spent[id(iterator)] = iterator
                forked_steps += 1
            if forked_steps > _MOST_STEPS_OF_AN_ITERATOR:
                refuse("this iterator may never end; write `while`, or make a list of it")

    paths.in_sequence(steps())


def _each_traced(items: Any, hint: Any, body: Body) -> None:
    if not _at_once(items, hint, body):
        _in_order(items, hint, body)


def characters(text: Any) -> Any:
    """Returns a traced list of the characters of a traced text."""
    places = bind(built_in("range"), indexing.length_of(text), {})
    return control.map(lambda i: text[i : i + 1], places)


def _each(iterable: Any, body: Body) -> None:
    if isinstance(iterable, Encoded):
        iterable = iterable.items
    if isinstance(iterable, Lazy):
        _spend(iterable)
        iterable.each(body)
    elif is_open(iterable):
        freeze(tuple(iterable))
        items = lowering.as_traced_list(iterable)
        with going_through(iterable):
            _each_traced(items, item_hint(iterable), body)
    elif not isinstance(iterable, (Tracer, Failure)):
        unroll(iterable, body)
    elif class_of(iterable) is str:
        _each_traced(characters(iterable), None, body)
    elif class_of(iterable) in (bool, int, float):
        throw(TypeError(f"'{class_of(iterable).__name__}' object is not iterable"))
    elif isinstance(iterable, Tracer) and _core.type_tag(iterable) == _core.TYPE_ARRAY:
        unroll(list(iterable), body)
    else:
        refuse("only the run knows what this value is, so no loop can go through it")


def for_each(iterable: Any, body: Body) -> None:
    """Calls a function on each item of anything that Python's `for` takes."""
    paths.split(lambda settled: _each(settled, body), iterable)


def listed(iterable: Any) -> Any:
    """Returns a new list of the items of anything that Python's `for` takes."""

    def as_list(settled: Any) -> list[Any]:
        if type(settled) in (list, tuple):
            return own(list(settled))
        items: list[Any] = own([])
        _each(settled, lambda item: apply_changes({id(items): Change(items, [*items, item])}))
        return items

    return paths.split(as_list, iterable)


def mapped(function: Callable[[Any], Any], iterable: Any) -> Lazy:
    """Returns an iterator over what a function gives for each item, or for each option of it."""
    return own(Lazy(lambda body: for_each(iterable, lambda x: body(paths.split(function, x)))))


def without_generators(values: Iterable[Any]) -> tuple[Any, ...]:
    """Returns the values, with a list in place of each iterator that only converted code knows."""
    return tuple(listed(value) if isinstance(value, Lazy) else value for value in values)
