"""Choosing the handler of an equation, which may be sennit's or JAX's."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, Self

from .._primitive import Prim
from .contexts import Context
from .names import is_jax_primitive, names_of_jax_primitive, shared_name


class HandlerResult(NamedTuple, Generic[Context]):
    """What a handler returns.

    `ctx` is the new context, and `outvals` has a value for each of the equation's `outvars`.
    """

    ctx: Context
    outvals: Sequence[Any]


#: `(interpreter, ctx, eqn, invals) -> HandlerResult`
Handler = Callable[[Any, Context, Any, list[Any]], HandlerResult[Context]]
#: `(ctx, eqn, invals) -> bool`
MatchingRule = Callable[[Context, Any, list[Any]], bool]


class Primitive(Hashable, Protocol):
    """A primitive of either library."""

    name: str


# ---- Keys ----


def _name_of(key: Primitive | str) -> str:
    if isinstance(key, Prim):
        return key.name
    return shared_name(key if isinstance(key, str) else getattr(key, "name", ""))


def _is_built_in(key: Primitive | str) -> bool:
    return isinstance(key, Prim) and key._is_built_in


def _table_key(key: Primitive | str) -> Hashable:
    """A built-in primitive goes by its name. Any other cannot, since two may have the same."""
    if isinstance(key, str) or _is_built_in(key):
        return _name_of(key)
    return key


# ---- The dispatcher ----


#: What a dispatcher has found for an equation: any handler, and whether the equation is claimed. It
#: is claimed if it has a handler, or if a rule says that it should have one.
Match = tuple[Handler | None, bool]


def _is_default(handler: Handler) -> bool:
    """A default handler, with or without options, looks for nothing of its own."""
    function = getattr(handler, "func", handler)
    return getattr(function, "__module__", None) == "sennit.handlers"


class Dispatcher(Generic[Context]):
    """Finds an equation's handler: by its primitive, by that one's name, or by a matching rule.

    `handlers` maps primitives or their names to the handlers that it starts with. A name serves
    for sennit's programs and for JAX's, and a primitive only for those of its own library.
    """

    # The names in `_handlers` that were given as built-in primitives, and so are not JAX's.
    _built_ins: frozenset[str] = frozenset()
    # It is another object whenever a handler or a rule has been added.
    _edition: object = None

    def __init__(self, handlers: Mapping[Any, Handler[Context]] | None = None) -> None:
        self._handlers: dict[Hashable, Handler[Context]] = {}
        self._rules: list[tuple[MatchingRule[Context], Handler[Context] | None]] = []
        for key, handler in (handlers or {}).items():
            self.register_handler(key, handler)

    def register_handler(self, key: Primitive | str, handler: Handler[Context]) -> Self:
        """Sets the handler of a primitive or of a name, and returns the dispatcher."""
        if isinstance(key, str):
            for replaced in self._jax_keys_named(key):
                del self._handlers[replaced]
        self._handlers[_table_key(key)] = handler
        self._edition = object()
        if _is_built_in(key):
            self._built_ins |= {_name_of(key)}
        elif isinstance(key, str):
            self._built_ins -= {_name_of(key)}
        return self

    def unregister_handler(self, key: Primitive | str) -> Self:
        """Removes the handler of a primitive or of a name, and returns the dispatcher.

        It raises `KeyError` if there is none.
        """
        entries = self._entries_for(key)
        if not entries:
            raise KeyError(_name_of(key))
        del self._handlers[entries[0]]
        return self

    def is_registered(self, key: Primitive | str) -> bool:
        """Returns whether a primitive or a name has a handler."""
        return bool(self._entries_for(key))

    def register_custom_matching_rule(
        self, rule: MatchingRule[Context], handler: Handler[Context] | None = None
    ) -> Self:
        """Adds a rule for the equations with no handler of their own, and returns the dispatcher.

        One for which `rule(ctx, eqn, invals)` is true goes to `handler`. Without a handler, the
        interpreter's policy decides what becomes of it.
        """
        self._rules.append((rule, handler))
        self._edition = object()
        return self

    def has_custom_matching_rule(self) -> bool:
        """Returns whether any rule has been added."""
        return bool(self._rules)

    def matches_custom_rule(self, ctx: Context, eqn: Any, invals: list[Any]) -> bool:
        """Returns whether one of the rules is true of an equation."""
        return any(rule(ctx, eqn, invals) for rule, _ in self._rules)

    def dispatch(
        self, interpreter: Any, ctx: Context, eqn: Any, invals: list[Any]
    ) -> HandlerResult[Context]:
        """Calls the equation's handler and returns its result, or raises `NotImplementedError`."""
        handler, _ = self._match(ctx, eqn, invals)
        if handler is None:
            raise NotImplementedError(f"{eqn.primitive} has no handler")
        return handler(interpreter, ctx, eqn, invals)

    def _jax_keys_named(self, name: str) -> list[Hashable]:
        """Lists JAX's primitives of that name among the keys."""
        primitives: list[Any] = [key for key in self._handlers if is_jax_primitive(key)]
        return [key for key in primitives if shared_name(name) in names_of_jax_primitive(key.name)]

    def _entries_for(self, key: Primitive | str) -> list[Hashable]:
        """Lists the keys of `_handlers` that a user's key may mean, the closest first."""
        candidates = [_table_key(key), _name_of(key)]
        if isinstance(key, str):
            candidates += self._jax_keys_named(key)
        elif is_jax_primitive(key):
            candidates += names_of_jax_primitive(key.name)
        return [candidate for candidate in candidates if candidate in self._handlers]

    def _own_handler(self, primitive: Primitive) -> Handler[Context] | None:
        """Returns the handler that is registered for a primitive or for its name."""
        handler = self._handlers.get(primitive)
        if handler is not None:
            return handler
        if isinstance(primitive, Prim):
            return self._handlers.get(primitive.name)

        for name in names_of_jax_primitive(primitive.name):
            if name in self._handlers and name not in self._built_ins:
                return self._handlers[name]
        return None

    def _may_match(self, primitive: Primitive) -> bool:
        """Says whether any equation of a primitive could be claimed."""
        return bool(self._rules) or self._own_handler(primitive) is not None

    def _match(self, ctx: Context, eqn: Any, invals: list[Any]) -> Match:
        own_handler = self._own_handler(eqn.primitive)
        if own_handler is not None:
            return own_handler, True

        matched = [handler for rule, handler in self._rules if rule(ctx, eqn, invals)]
        if not matched:
            return None, False
        first_handler = next((handler for handler in matched if handler is not None), None)
        return first_handler, True

    def _might_claim(self, ctx: Context, eqn: Any, stand_ins: list[Any]) -> bool:
        """Says whether an equation that is not walked, and so has no operands, is wanted."""
        own_handler = self._own_handler(eqn.primitive)
        if own_handler is not None:
            return not _is_default(own_handler)
        try:
            return self.matches_custom_rule(ctx, eqn, stand_ins)
        except Exception:
            return True  # The rule needs the operands themselves, so it cannot be ruled out.
