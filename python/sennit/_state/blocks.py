"""The `with` blocks that set the variables of `context`."""

from __future__ import annotations

from .context import Entry, active_tags, own_entries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable
    from contextvars import ContextVar, Token
    from typing import Any, Generic, TypeVar

    from .. import _core

    T = TypeVar("T")
    Result = TypeVar("Result")

    #: A variable, and the function that makes its new value from its old one.
    Change = tuple[ContextVar[Any], Callable[[Any], Any]]

else:
    T = None

    class Generic:
        """Does for `Block[T]` what `typing.Generic` would, which is slow to import."""

        def __class_getitem__(cls, _: object) -> type:
            return cls


class Block(Generic[T]):
    """A `with` block that sets context variables, each from what it was at the block's start.

    It gives `result` to the `as` clause, and it may be entered again while it is open. As a
    decorator, it makes each call of a function run in such a block.
    """

    def __init__(self, result: T, *changes: Change) -> None:
        self._result = result
        self._changes = changes
        self._tokens_by_entry: list[list[Token[Any]]] = []

    def __enter__(self) -> T:
        tokens = []
        for variable, change in self._changes:
            tokens.append(variable.set(change(variable.get())))
        self._tokens_by_entry.append(tokens)
        return self._result

    def __exit__(self, *_: object) -> None:
        for token in self._tokens_by_entry.pop():
            token.var.reset(token)

    def __call__(self, function: Callable[..., Result]) -> Callable[..., Result]:
        from functools import wraps

        @wraps(function)
        def in_block(*args: Any, **kwargs: Any) -> Result:
            with self._for_one_call():
                return function(*args, **kwargs)

        return in_block

    def _for_one_call(self) -> Block[T]:
        """Calls on several threads must not share the record of what to reset."""
        return Block(self._result, *self._changes)


class RoutingBlock(Block[T]):
    """A block that decides where calls go. Many threads and tasks may be in it at once."""

    def __init__(
        self,
        result: T,
        change: Change,
        name: str,
        listed_in: set[Entry],
        runtime: _core.RuntimeHandle | None = None,
    ) -> None:
        super().__init__(result, change)
        self._name = name
        self._listed_in = listed_in
        self._runtime = runtime
        self.entries: set[Entry] = set()

    def __enter__(self) -> T:
        entry = Entry(self._name, self._runtime)
        for variable, change in self._changes:
            entry.tokens.append(variable.set(change(variable.get())))
        own_entries.set((*own_entries.get(), entry))
        self.entries.add(entry)
        self._listed_in.add(entry)
        return self._result

    def __exit__(self, *_: object) -> None:
        inside = own_entries.get()
        entry = next((each for each in reversed(inside) if each in self.entries), None)
        if entry is None:
            raise ValueError(f"a {self._name} block must end in the thread or task that began it")

        self.entries.discard(entry)
        self._listed_in.discard(entry)
        own_entries.set(tuple(each for each in inside if each is not entry))
        while entry.tokens:
            token = entry.tokens.pop()
            token.var.reset(token)

    def _for_one_call(self) -> Block[T]:
        return self


def tag(*tags: Hashable) -> Block[tuple[Hashable, ...]]:
    """Returns a `with` block that puts tags on the equations that are traced inside it.

    A tag is any hashable value. The tags of nested blocks add up, and `IREqn.tags` shows them.
    """
    added = frozenset(tags)
    return Block(tags, (active_tags, lambda before: before | added))
