"""Running a schema's validators on an answer, and asking again for one that they reject.

The validators are one host primitive, so a program that has them cannot be loaded without them.
Asking again is an ordinary loop around one model call, which so keeps its name and its examples.
"""

from __future__ import annotations

import zlib
from typing import Any

from .. import _core
from .._primitive import Prim, bind, built_in
from .._program import build
from .._state.errors import exception_for
from .._state.trees import map_leaves
from .._state.types import expand_tree_type, new_type
from . import schema_forms
from .containers import Rejection
from .control import while_loop
from .lists import append, length, to_json
from .markers import stop_gradient
from .pydantic_types import validation_context
from .specs import Spec

_MOST_ANSWERS = 3

_TEXT = new_type(_core.TYPE_TEXT)
_REJECTIONS = new_type(_core.TYPE_LIST, _core.type_of({"answer": _TEXT, "reason": _TEXT}))


def _as_note(tree: Any) -> Any:
    return bind(built_in("note"), tree, {})


class Validator:
    """The primitive that runs the validators of one schema.

    Its operands are the `json`, whether that `is_answer`, whether it `is_last`, and any `context`.
    It gives the reason for rejecting the answer, or "", and the value. A last answer that is
    rejected fails, and with the param `judges_reply` the engine notes that in the journal.
    """

    def __init__(self, spec: Spec, name: str) -> None:
        self.spec = spec
        self._prim = Prim(name)
        self._prim._add_flags(_core.PRIM_PURE)
        self._prim._rule(_core.RULE_IMPL).synchronous = self._run
        self._prim._rule(_core.RULE_ABSTRACT).synchronous = self._abstract_rule
        self._prim._rule(_core.RULE_PUSH).synchronous = self._push_rule
        self._prim._rule(_core.RULE_PULL_FWD).synchronous = self._pull_forward_rule
        self._prim._rule(_core.RULE_PULL_BWD).synchronous = self._pull_backward_rule

    def judge(
        self, json: Any, *, is_answer: Any, is_last: Any, context: Any = None, **params: bool
    ) -> tuple[Any, Any]:
        """Returns the reason for rejecting some JSON, or else "" and its value."""
        operands = {"json": json, "is_answer": is_answer, "is_last": is_last, "context": context}
        reason, value = bind(self._prim, operands, params)
        return reason, value

    def require(self, json: Any) -> Any:
        """Returns the value of some JSON. If that is rejected, it is a `ValueError`."""
        _, value = self.judge(json, is_answer=True, is_last=True)
        return value

    def _run(self, operands: dict[str, Any], **_: bool) -> tuple[str, Any]:
        json = operands["json"]
        if not operands["is_answer"] or isinstance(json, _core.Handle):
            return "", _zeros_of(self.spec.types)
        outer = validation_context.set(operands["context"])
        try:
            return "", self.spec._encode(self.spec._validate(json))
        except Rejection as rejection:
            if operands["is_last"]:
                message = f"the answer has been rejected: {rejection}"
                raise exception_for(_core.FAULT_VALUE, message) from None
            return str(rejection), _zeros_of(self.spec.types)
        finally:
            validation_context.reset(outer)

    def _abstract_rule(self, _: object, **__: bool) -> Any:
        return _TEXT, self.spec.types

    def _push_rule(self, operands_and_tangents: tuple[Any, Any], **__: bool) -> tuple[Any, Any]:
        """The tangent of a model call is its answer to the changed messages."""
        operands, tangents = operands_and_tangents
        result = bind(self._prim, operands, {})
        note = _as_note(tangents["json"])
        return result, (_core.zero_of(_TEXT), map_leaves(lambda _: note, self.spec.types))

    def _pull_forward_rule(self, operands: dict[str, Any], **_: bool) -> tuple[Any, None]:
        return bind(self._prim, operands, {}), None

    def _pull_backward_rule(self, residual_and_feedback: tuple[None, Any], **__: bool) -> Any:
        _, (_, on_value) = residual_and_feedback
        return {"json": _as_note(on_value), "is_answer": None, "is_last": None, "context": None}


def _zeros_of(tree: Any) -> Any:
    return map_leaves(_core.zero_of, expand_tree_type(_core.type_of(tree)))


# The newest validator of each name. A program that uses one schema twice must have one primitive.
_validators: dict[str, Validator] = {}


def _name_for(spec: Spec) -> str:
    """Returns a name that is the same in every process, and that tells most schemas apart."""
    names = []
    for validator in spec._validators:
        named = getattr(validator, "func", validator)
        names.append(getattr(named, "__name__", type(named).__name__))
    reading = schema_forms.reading(spec._schema, for_validators=True)
    checksum = zlib.crc32(repr(reading).encode(errors="replace"))
    return f"validate {', '.join(dict.fromkeys(names))} #{checksum:08x}"


def validator_for(spec: Spec) -> Validator:
    """Returns the validator for a spec, which a saved program can then find."""
    name = _name_for(spec)
    known = _validators.get(name)
    if known is not None and known.spec._validators == spec._validators:
        has_same_type = _core.type_of(known.spec.types) == _core.type_of(spec.types)
        if has_same_type:
            return known
    _validators[name] = Validator(spec, name)
    return _validators[name]


def ask_until_valid(
    spec: Spec, request: dict[str, Any], params: dict[str, Any], context: Any
) -> Any:
    """Does what `lm_call` does with this request and these params, and validates the answer."""
    validator = validator_for(spec)
    has_details = params.get("details", False)

    def ask(rejected: Any) -> dict[str, Any]:
        reply = bind(built_in("lm_call"), request | {"rejected": rejected}, params)
        json = reply["value"] if has_details else reply
        # A model that calls tools has not answered yet.
        is_answer = stop_gradient(length(reply["tool_calls"]) == 0) if has_details else True
        is_last = length(rejected) >= _MOST_ANSWERS - 1
        reason, value = validator.judge(
            json, is_answer=is_answer, is_last=is_last, context=context, judges_reply=True
        )

        # Feedback is on the answer that was accepted, and goes to the call that gave it.
        rejection = stop_gradient({"answer": to_json(json), "reason": reason})
        return {
            "is_wanted": rejection["reason"] != "",
            "rejected": append(rejected, rejection),
            "result": reply | {"value": value} if has_details else value,
        }

    none_rejected = bind(built_in("unpack"), [], {"types": _REJECTIONS})
    result_types = _core.ir_outputs(build(ask, (_REJECTIONS,)))["result"]
    first = {"is_wanted": True, "rejected": none_rejected, "result": _zeros_of(result_types)}
    last = while_loop(
        lambda state: state["is_wanted"],
        lambda state: ask(state["rejected"]),
        first,
        max_iters=_MOST_ANSWERS,
    )
    return last["result"]
