"""Tools: typed Python functions as primitives, with their rules filled in."""

from __future__ import annotations

import functools
import inspect
import typing
from collections.abc import Callable, Coroutine
from typing import Any, Generic, Protocol, overload

from .. import _core
from .._primitive import Prim, bind, built_in
from .._state.trees import map_leaves
from .._tracer import Zero
from .annotations import spec_of_annotation
from .constraints import constrain
from .containers import OptionalOf, dict_record
from .fields import Field, field_from_info, is_field_info
from .lists import or_default
from .scalars import any_spec
from .schema import parse, register_schema
from .schema_forms import former_schema
from .specs import Spec
from .text import format
from .tool_call import ToolRunner
from .tool_keys import ToolKeys
from .type_variables import Parameters, Result

# These are part of requests, so a change to either makes users pay again.
_FEEDBACK_TEMPLATE = "The tool {} was called with {} and gave {!r}. The feedback on that: {}"
_TANGENT_TEMPLATE = "The arguments of {} change: {}"


def _result_spec(hint: Any) -> Spec:
    """A result is shown to no model as a schema, so it may also be None, or any list or dict."""
    if hint is type(None):
        return Spec({}, None)
    if hint is list or hint is dict:
        return any_spec()
    try:
        return spec_of_annotation(hint)
    except TypeError:
        if typing.get_origin(hint) is dict:
            return any_spec()
        raise


def _field_of(parameter: inspect.Parameter, hint: Any) -> Field:
    if is_field_info(parameter.default):
        return field_from_info(parameter.name, hint, parameter.default)
    if parameter.default is parameter.empty:
        return Field(parameter.name, hint)
    return Field(parameter.name, hint, default=parameter.default)


def _has_default(field: Field) -> bool:
    return field.default is not _core.MISSING or field.factory is not None


def _default_of(field: Field) -> Any:
    return field.default if field.factory is None else field.factory()


def _spec_of_arguments(fields: list[Field], specs: dict[str, Spec]) -> Spec:
    """A model may leave out an argument that has a default, or give None for it."""
    written = {}
    required = []
    for field in fields:
        spec = specs[field.name]
        if not _has_default(field):
            required.append(field.alias or field.name)
        elif not spec._admits_none():
            spec = OptionalOf(spec)
        written[field.name] = spec
    aliases = {field.name: field.alias for field in fields if field.alias}
    return dict_record(written, aliases)._with_keywords({"required": required})


def _as_note(feedback: Any) -> Any:
    """Returns a tree of feedback or of tangents as one text."""
    return bind(built_in("note"), feedback, {})


class Tool(Generic[Parameters, Result]):
    """A function that programs and models can call. Make one with `sennit.tool`.

    Call it as you would the function. `schema` is the schema of its arguments as a model gives
    them, and `definition` is what `lm_call(tools=...)` sends for it.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        name: str | None,
        serial: bool,
        journal: bool,
        version: str | int | None = None,
        needs_approval: bool = False,
    ) -> None:
        if not isinstance(version, (str, int, type(None))):
            raise TypeError(f"a tool's version must be a text or a whole number, not {version!r}")
        functools.update_wrapper(self, function)
        self.function = function
        self.name = name or function.__name__
        self.needs_approval = needs_approval
        self._version = None if version is None else str(version)

        self._signature = inspect.signature(function)
        hints = typing.get_type_hints(function, include_extras=True)
        self._fields = self._read_parameters(hints)
        self._argument_specs = {
            field.name: constrain(spec_of_annotation(field.hint), field.hint, field.notes)
            for field in self._fields
        }
        self._result_spec = _result_spec(hints.get("return", str))

        self.schema = _spec_of_arguments(self._fields, self._argument_specs)
        register_schema(self.schema)
        self.definition = self._definition_with(self.schema.json)
        self._former_definition = self._definition_with(self._former_parameters())
        keys = ToolKeys(function, self.name, hints, self._version)
        self.prim = self._make_primitive(keys, serial=serial, journal=journal)

    def _read_parameters(self, hints: dict[str, Any]) -> list[Field]:
        parameters = self._signature.parameters
        for name, parameter in parameters.items():
            is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            if is_variadic or name not in hints:
                raise TypeError(
                    f"each parameter of the tool {self.name} needs a name and a type annotation"
                )
        return [_field_of(parameter, hints[name]) for name, parameter in parameters.items()]

    def _definition_with(self, parameters: dict[str, Any]) -> dict[str, Any]:
        description = inspect.getdoc(self.function) or ""
        function = {"name": self.name, "description": description, "parameters": parameters}
        return {"type": "function", "function": function}

    def _former_parameters(self) -> dict[str, Any]:
        """The first release took a `Field(...)` for a default like any other."""
        fields = [
            Field(field.name, field.hint, default=None) if field.notes else field
            for field in self._fields
        ]
        specs = {field.name: spec_of_annotation(field.hint) for field in fields}
        return former_schema(_spec_of_arguments(fields, specs)._schema)

    def _make_primitive(self, keys: ToolKeys, *, serial: bool, journal: bool) -> Prim:
        runner = ToolRunner(
            self.name,
            self._call_function,
            self._result_spec,
            keys,
            is_async=inspect.iscoroutinefunction(self.function),
            is_serial=serial,
            is_journalled=journal,
            needs_approval=self.needs_approval,
        )
        prim = Prim(self.name)
        prim._add_flags(_core.PRIM_TOOL)
        if self.needs_approval or not journal:
            prim._add_flags(_core.PRIM_ACTS | _core.PRIM_KEPT | _core.PRIM_NO_MEMO)

        prim._rule(_core.RULE_IMPL).tool = runner
        prim._rule(_core.RULE_IMPL).synchronous = self._call_function
        prim._rule(_core.RULE_ABSTRACT).synchronous = self._abstract_rule
        prim._rule(_core.RULE_PUSH).synchronous = self._push_rule
        prim._rule(_core.RULE_PULL_FWD).synchronous = self._pull_forward_rule
        prim._rule(_core.RULE_PULL_BWD).synchronous = self._pull_backward_rule
        return prim

    def __call__(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        given = self._signature.bind(*args, **kwargs).arguments
        for field in self._fields:
            if field.name not in given and not _has_default(field):
                raise TypeError(f"missing a required argument: {field.name!r}")
        tree = {name: self._argument_specs[name]._encode(value) for name, value in given.items()}
        for name, value in tree.items():
            if _core.is_traced(value):
                self._check_argument(name, value)
        result: Result = self._result_spec._decode(bind(self.prim, tree, {}))
        return result

    def _check_argument(self, name: str, value: Any) -> None:
        wanted = self._argument_specs[name].types
        try:
            _core.unify(wanted, value)
        except TypeError:
            types = f"{_core.type_of(wanted)!r}, not {_core.type_of(value)!r}"
            raise TypeError(f"the argument {name} of {self.name} must be {types}") from None

    def arguments(self, text: Any) -> dict[str, Any]:
        """Returns the keyword arguments for a call, from the JSON text that a model has written.

        It fails, as `parse` does, if the text does not follow the tool's `schema`, or if a
        validator rejects an argument.
        """
        given: dict[str, Any] = parse(text, self.schema)
        for field in self._fields:
            # The function would take this None as a value, where the model means the default.
            spec = self._argument_specs[field.name]
            if spec._admits_none() and _has_default(field) and field.default is not None:
                given[field.name] = or_default(given[field.name], spec._encode(_default_of(field)))
        return given

    def __repr__(self) -> str:
        return f"Tool({self.name}{self._signature})"

    # ---- The rules. Each `tree` is a dict of the arguments that were given. ----

    def _call_function(self, tree: dict[str, Any]) -> Any:
        bound = self._signature.bind_partial()
        for field in self._fields:
            spec = self._argument_specs[field.name]
            value = tree.get(field.name)
            none_is_a_value = field.name in tree and spec._admits_none()
            if value is None and _has_default(field) and not none_is_a_value:
                bound.arguments[field.name] = _default_of(field)
            else:
                bound.arguments[field.name] = spec._decode(value)
        return self.function(*bound.args, **bound.kwargs)

    def _abstract_rule(self, _: object) -> Any:
        return self._result_spec.types

    def _push_rule(self, tree_and_tangents: tuple[dict[str, Any], Any]) -> tuple[Any, Any]:
        tree, tangents = tree_and_tangents
        result = bind(self.prim, tree, {})
        note = _as_note(tangents)
        if not isinstance(note, Zero):
            note = format(_TANGENT_TEMPLATE, self.name, note)
        return result, map_leaves(lambda _: note, self._result_spec.types)

    def _pull_forward_rule(self, tree: dict[str, Any]) -> tuple[Any, Any]:
        result = bind(self.prim, tree, {})
        return result, (tree, result)

    def _pull_backward_rule(self, residual_and_feedback: tuple[Any, Any]) -> Any:
        (tree, result), feedback = residual_and_feedback
        return format(_FEEDBACK_TEMPLATE, self.name, tree, result, _as_note(feedback))


class _ToolDecorator(Protocol):
    """What `tool` gives for its keywords. The tool of an async function is called without await."""

    @overload
    def __call__(
        self, function: Callable[Parameters, Coroutine[Any, Any, Result]], /
    ) -> Tool[Parameters, Result]: ...
    @overload
    def __call__(self, function: Callable[Parameters, Result], /) -> Tool[Parameters, Result]: ...


@overload
def tool(
    function: Callable[Parameters, Coroutine[Any, Any, Result]], /
) -> Tool[Parameters, Result]: ...
@overload
def tool(function: Callable[Parameters, Result], /) -> Tool[Parameters, Result]: ...
@overload
def tool(
    *,
    name: str | None = None,
    serial: bool = False,
    journal: bool = True,
    version: str | int | None = None,
    needs_approval: bool = False,
) -> _ToolDecorator: ...
def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    serial: bool = False,
    journal: bool = True,
    version: str | int | None = None,
    needs_approval: bool = False,
) -> Any:
    """Makes a `Tool` of a sync or async function, so that programs and models can call it.

    Use it as a decorator, with or without keywords. A model is told the function's docstring, its
    types, and its name or else `name`. A parameter without a type annotation raises `TypeError`.

    The tool's calls overlap, on threads or as tasks. With `serial` they come one at a time, and
    under `call` on the caller's thread. Feedback on its result passes to its arguments.

    A journal keeps its results, by its name, its arguments, its code and the values that it reads.
    If it reads what sennit cannot know, such as a connection, it is called again in each run unless
    it has a `version`, which you change when its answers do. Use `journal=False` for a tool that
    acts on the world: no call of it is then kept, shared or dropped.

    With `needs_approval`, no call runs until `approvals` has approved it, and then only once.
    """
    if function is None:
        return lambda decorated: Tool(decorated, name, serial, journal, version, needs_approval)
    return Tool(function, name, serial, journal, version, needs_approval)
