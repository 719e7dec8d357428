"""Branches, and the ways of leaving code early: `return`, `break`, `continue` and `raise`.

Code can end in several ways, of which the run takes one. `capture` traces some code and gives its
`Outcomes`. `resume` goes on with the normal one: it opens a region, in which all that follows is
traced until the `capture` around it joins the other outcomes in again. So any expression may fork,
and nothing is traced twice.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, NoReturn

from .. import _core
from .._primitive import bind, built_in
from . import indexing
from .joining import Join, Leaf, Path, results_on
from .state import Change, Changes, Region, apply_changes, current
from .values import Choice, parts_of

# Each fork that is open puts what follows one sub-program deeper.
_MOST_OPEN_FORKS = 6


class Kind(Enum):
    """The ways to end. A loop makes a kind of its own for each jump that must find that loop."""

    NORMAL = auto()
    FALSE = auto()  #: A test has not held.
    RETURN = auto()
    RAISE = auto()
    FAILED = auto()  #: The row has failed, since nothing would have caught an exception.
    UNHANDLED = auto()  #: The same, for a call's failure that no `except` around it is meant for.


@dataclass
class Ending:
    """One way in which some code has ended, with the changes that are yet to be made for it."""

    kind: Hashable
    value: Any = None
    changes: Changes = field(default_factory=dict)


@dataclass
class Outcomes:
    """The ways in which some code may end. If there are several, `index` is traced."""

    endings: list[Ending]
    index: Any = None

    @property
    def kinds(self) -> list[Hashable]:
        """The kind of each ending."""
        return [ending.kind for ending in self.endings]


class Exit(BaseException):
    """Leaves the code that is being traced, up to the nearest `capture`."""

    def __init__(self, outcomes: Outcomes) -> None:
        self.outcomes = outcomes


@dataclass
class Arm:
    """A region that has been traced, with a path for each of its endings."""

    region: Region
    outcomes: Outcomes
    paths: dict[Hashable, Path]


def leave(kind: Hashable, value: Any = None) -> NoReturn:
    """Ends the path that is being traced."""
    raise Exit(Outcomes([Ending(kind, value)]))


def capture(step: Callable[[], Any]) -> Outcomes:
    """Traces a function, whose result is the value of the normal ending."""
    state = current.get()
    forks = len(state.forks)
    regions = len(state.regions)
    try:
        try:
            outcomes = Outcomes([Ending(Kind.NORMAL, step())])
        except Exit as early:
            outcomes = early.outcomes
        while len(state.forks) > forks:
            outcomes = state.forks.pop()(outcomes)
    finally:
        del state.forks[forks:]
        while len(state.regions) > regions:
            state.regions[-1].leave()
    return outcomes


def _arm(region: Region, outcomes: Outcomes, changes: Changes) -> Arm:
    paths = {
        each.kind: Path(region, changes | each.changes, each.value) for each in outcomes.endings
    }
    return Arm(region, outcomes, paths)


def trace_arm(region: Region, step: Callable[[], Any]) -> Arm:
    """Traces a function in a region."""
    outcomes, changes = region.run(lambda: capture(step))
    return _arm(region, outcomes, changes)


class Results:
    """The plan for what the sub-programs of some arms give: how they end, and with what values."""

    def __init__(self, arms: list[Arm], kinds: list[Hashable]) -> None:
        first = min((arm.region for arm in arms), key=lambda region: region.start)
        self.joins = {
            kind: Join([arm.paths[kind] for arm in arms if kind in arm.paths], first)
            for kind in kinds
        }
        self.leaves: list[Leaf] = [leaf for join in self.joins.values() for leaf in join.leaves]

    def leaves_of(self, arm: Arm) -> list[Any]:
        """Returns what an arm, which must have been entered, gives for each leaf."""
        results = []
        for kind, join in self.joins.items():
            results += results_on(arm.paths.get(kind), join.leaves)
        return results

    def endings(self, results: list[Any]) -> list[Ending]:
        """Returns the joined endings, given a result for each leaf."""
        endings = []
        for kind, join in self.joins.items():
            value, changes = join.build(results[: len(join.leaves)])
            results = results[len(join.leaves) :]
            endings.append(Ending(kind, value, changes))
        return endings


def _join_arms(index: Any, arms: list[Arm]) -> Outcomes:
    """Records the switch that runs one of the arms."""
    kinds = list(dict.fromkeys(kind for arm in arms for kind in arm.paths))
    plan = Results(arms, kinds)
    codes = dict(zip(kinds, indexing.codes_for(len(kinds)), strict=False))
    index_tells_kind = [arm.outcomes.kinds for arm in arms] == [[kind] for kind in kinds]
    gives_code = len(kinds) > 1 and not index_tells_kind

    def results_of(arm: Arm) -> tuple[Any, ...]:
        results = plan.leaves_of(arm)
        if gives_code:
            table = [codes[kind] for kind in arm.outcomes.kinds]
            results.append(indexing.pick(arm.outcomes.index, table))
        return tuple(results)

    programs = []
    for arm in arms:
        results, _ = arm.region.run(functools.partial(results_of, arm))
        programs.append(arm.region.finish(results))

    has_choice = any(len(leaf.values) > 1 for leaf in plan.leaves)
    if gives_code or has_choice or any(map(_core.ir_size, programs)):
        outputs = list(bind(built_in("switch"), (index, ()), {"branches": tuple(programs)}))
    else:  # The arms compute nothing, so all their values are from before them.
        outputs = [value for leaf in plan.leaves for value in leaf.values.values()]
    return Outcomes(plan.endings(outputs), outputs[-1] if gives_code else index)


def _passing(ending: Ending) -> Arm:
    """Returns an arm that does nothing but end in that way."""
    return trace_arm(Region(), lambda: _take(ending, lambda each: leave(each.kind, each.value)))


def _take(ending: Ending, handle: Callable[[Ending], Any]) -> Any:
    apply_changes(ending.changes)
    return handle(ending)


def dispatch(outcomes: Outcomes, handle: Callable[[Ending], Any]) -> Outcomes:
    """Goes on from each ending with a function."""
    steps = [functools.partial(_take, each, handle) for each in outcomes.endings]
    if len(steps) == 1:
        return capture(steps[0])
    return _join_arms(outcomes.index, [trace_arm(Region(), step) for step in steps])


def on(outcomes: Outcomes, handlers: dict[Hashable, Callable[[Any], Any]]) -> Outcomes:
    """Goes on from the endings of some kinds, with a function of the value for each kind."""
    if not any(kind in handlers for kind in outcomes.kinds):
        return outcomes

    def handle(ending: Ending) -> Any:
        if ending.kind not in handlers:
            leave(ending.kind, ending.value)
        return handlers[ending.kind](ending.value)

    return dispatch(outcomes, handle)


def renamed(outcomes: Outcomes, names: dict[Hashable, Hashable]) -> Outcomes:
    """Gives endings other kinds, and joins those that then have the same."""
    endings = [replace(each, kind=names.get(each.kind, each.kind)) for each in outcomes.endings]
    result = Outcomes(endings, outcomes.index)
    if len(set(result.kinds)) == len(endings):
        return result
    return dispatch(result, lambda ending: leave(ending.kind, ending.value))


def resume(outcomes: Outcomes) -> Any:
    """Goes on with the normal ending, and returns its value."""
    if Kind.NORMAL not in outcomes.kinds:
        raise Exit(outcomes)
    normal = outcomes.endings[outcomes.kinds.index(Kind.NORMAL)]
    if len(outcomes.endings) > 1:
        _fork(outcomes, normal)
    apply_changes(normal.changes)
    return normal.value


def _fork(outcomes: Outcomes, normal: Ending) -> None:
    state = current.get()
    site = state.site
    region = Region()

    def close(rest: Outcomes) -> Outcomes:
        taken = _arm(region, rest, region.leave())
        arms = [taken if ending is normal else _passing(ending) for ending in outcomes.endings]
        return _join_arms(outcomes.index, arms)

    state.forks.append(lambda rest: site(lambda: close(rest)))
    region.enter()


def catching(kind: Hashable, step: Callable[[], Any]) -> Any:
    """Calls a function, for which leaving with `kind` is the same as returning that value."""
    return resume(renamed(capture(step), {kind: Kind.NORMAL}))


def in_sequence(steps: Iterable[Callable[[], object]]) -> None:
    """Calls one function after another, without nesting the sub-programs ever deeper."""
    forks = current.get().forks
    depth = len(forks)
    for step in steps:
        step()
        if len(forks) - depth > _MOST_OPEN_FORKS:
            outcomes = Outcomes([Ending(Kind.NORMAL)])
            while len(forks) > depth:
                outcomes = forks.pop()(outcomes)
            resume(outcomes)


# ---- Branching on values ----


def switch(index: Any, count: int, step: Callable[[int], Any]) -> Any:
    """Returns `step(index)`, for a traced int or bool that is less than `count`."""
    if isinstance(index, int):
        return step(index)
    endings = [Ending(Kind.NORMAL, i) for i in range(count)]
    return resume(dispatch(Outcomes(endings, index), lambda ending: step(ending.value)))


def cond(flag: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    """Returns the result of one of two functions, for a bool that may be traced."""
    if isinstance(flag, bool):
        return if_true() if flag else if_false()
    return switch(flag, 2, lambda holds: if_true() if holds else if_false())


def require(flag: Any) -> None:
    """Goes on where a bool that may be traced is true, and leaves with `FALSE` elsewhere."""
    if flag is False:
        leave(Kind.FALSE)
    if flag is not True:
        resume(Outcomes([Ending(Kind.FALSE), Ending(Kind.NORMAL)], flag))


def _otherwise(outcomes: Outcomes, test: Callable[[], object]) -> Outcomes:
    return on(outcomes, {Kind.FALSE: lambda _: test()})


def require_any(tests: list[Callable[[], object]]) -> None:
    """Goes on where one of the tests does. Each is made only where those before it have failed."""
    resume(functools.reduce(_otherwise, tests[1:], capture(tests[0])))


def branch(test: Callable[[], Any], if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    """Returns the result of one of two functions, by whether `test` leaves with `FALSE`."""
    handlers: dict[Hashable, Callable[[Any], Any]] = {
        Kind.NORMAL: lambda _: if_true(),
        Kind.FALSE: lambda _: if_false(),
    }
    return resume(on(capture(test), handlers))


def settled(value: Any) -> Any:
    """Returns the option of a choice if only one is left, and any other value as it is."""
    while type(value) is Choice and len(value.possible) == 1:
        value = value.options[value.possible[0]]
    return value


def split(step: Callable[..., Any], *values: Any) -> Any:
    """Returns `step(*values)`, which is traced for each option of those that are choices."""
    values = tuple(map(settled, values))
    choice = next((value for value in values if type(value) is Choice), None)
    if choice is None:
        return step(*values)

    codes = dict(zip(choice.possible, indexing.codes_for(len(choice.possible)), strict=False))
    table = [codes.get(i, codes[choice.possible[0]]) for i in range(len(choice.options))]
    endings = [Ending(Kind.NORMAL, None, {id(choice): Change(choice, (i,))}) for i in codes]
    outcomes = Outcomes(endings, indexing.pick(choice.index(), table))
    return resume(dispatch(outcomes, lambda _: split(step, *values)))


def split_inside(step: Callable[[], Any], tree: Any, keeps: Callable[[Choice], bool]) -> Any:
    """Returns `step()`, which is traced for each option of the choices anywhere in a tree."""
    seen: set[int] = set()
    waiting = [tree]
    while waiting:
        value = settled(waiting.pop())
        if id(value) in seen:
            continue
        seen.add(id(value))
        if type(value) is not Choice:
            waiting += parts_of(value)
        elif not keeps(value):
            return split(lambda _: split_inside(step, tree, keeps), value)
    return step()
