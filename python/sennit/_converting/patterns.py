"""The patterns of `match`. Each goes on where it matches, and leaves with `FALSE` elsewhere."""

from __future__ import annotations

import ast
import functools
import operator
from typing import Any

from . import access, operators, paths
from .expressions import Evaluator
from .state import current
from .values import holds_traced, refuse

# A pattern such as `str(name)` matches the subject itself.
_SELF_MATCHING = (bool, int, float, str, list, tuple, dict)


def require_match(scope: Evaluator, pattern: ast.pattern, subject: Any) -> None:
    """Matches a value with a pattern, and binds the pattern's names."""
    paths.split(lambda settled: _match(scope, pattern, settled), subject)


def _match(scope: Evaluator, pattern: ast.pattern, subject: Any) -> None:
    match pattern:
        case ast.MatchValue():
            wanted = scope.evaluate(pattern.value)
            operators.require_true(operators.compare(operator.eq, subject, wanted))
        case ast.MatchSingleton():
            paths.require(operators.identical(subject, pattern.value))
        case ast.MatchAs() | ast.MatchStar():
            if isinstance(pattern, ast.MatchAs) and pattern.pattern is not None:
                _match(scope, pattern.pattern, subject)
            if pattern.name is not None:
                scope.store(pattern.name, subject)
        case ast.MatchOr(patterns=options):
            paths.require_any([functools.partial(_match, scope, each, subject) for each in options])
        case ast.MatchSequence():
            _match_sequence(scope, pattern.patterns, subject)
        case ast.MatchMapping(rest=None):
            keys = [scope.evaluate(key) for key in pattern.keys]
            if holds_traced(keys):
                refuse("the keys of a pattern cannot be traced; write `if`")
            paths.require(isinstance(subject, dict) and all(key in subject for key in keys))
            for key, part in zip(keys, pattern.patterns, strict=True):
                require_match(scope, part, access.get_item(subject, key))
        case ast.MatchClass():
            _match_class(scope, pattern, subject)
        case _:
            refuse("a pattern with ** is not converted; write `if`")


def _match_sequence(scope: Evaluator, parts: list[ast.pattern], subject: Any) -> None:
    paths.require(isinstance(subject, (list, tuple, range)))
    star = next((i for i, part in enumerate(parts) if isinstance(part, ast.MatchStar)), None)
    size = operators.length(subject)
    paths.require(size == len(parts) if star is None else size >= len(parts) - 1)
    for part, item in zip(parts, access.unpacked(subject, len(parts), star), strict=True):
        require_match(scope, part, item)


def _match_class(scope: Evaluator, pattern: ast.MatchClass, subject: Any) -> None:
    call = current.get().call
    cls = scope.evaluate(pattern.cls)
    paths.require(call(isinstance, subject, cls))
    if cls in _SELF_MATCHING and len(pattern.patterns) == 1:
        _match(scope, pattern.patterns[0], subject)
        return
    positional = getattr(cls, "__match_args__", ())[: len(pattern.patterns)]
    parts = [*pattern.patterns, *pattern.kwd_patterns]
    for name, part in zip([*positional, *pattern.kwd_attrs], parts, strict=True):
        paths.require(call(hasattr, subject, name))
        require_match(scope, part, access.get_attribute(subject, name))
