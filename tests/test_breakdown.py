"""An evaluation's scores by field and by class."""

import json

import pytest
import sennit as sn
from stand_in import Says, prompt_of
from support import ask, traced


def evaluate(server, schema, pairs, metric=None):
    """Scores a program whose field `y` is the second of each pair. With `...` it fails."""

    def reply(body):
        answer = pairs[int(prompt_of(body))][1]
        return Says(refusal="no") if answer is ... else json.dumps({"y": answer})

    server.reply = reply
    rows = [{"text": str(i), "y": label} for i, (label, _) in enumerate(pairs)]
    ir = traced(lambda text: ask(text, schema={"y": schema}))
    return sn.evaluate(ir, rows, metric, label="y", progress=False)


def scores(precision, recall, f1, support):
    return pytest.approx({"precision": precision, "recall": recall, "f1": f1, "support": support})


def test_each_class_has_its_scores_and_a_failed_row_lowers_recall(server):
    pairs = [("a", "a"), ("A", "a"), ("a", "b"), ("a", ...), ("b", "b"), ("c", "a")]
    result = evaluate(server, sn.Enum("a", "b", "c"), pairs)
    assert result.classes["y"] == {
        "a": scores(2 / 3, 1 / 2, 4 / 7, 4),
        "b": scores(1 / 2, 1, 2 / 3, 1),
        "c": scores(0, 0, 0, 1),
    }
    assert result.fields == {"y": 0.5}
    assert "      66.7%   50.0%   57.1%        4  a\n" in str(result)
    assert "the mean F1 of all is 41.3%" in str(result)


def test_a_list_of_classes_is_scored_item_by_item(server):
    pairs = [('["a", "b"]', ["b"]), ('["a"]', ["a", "a", "b"]), ("[]", [])]
    result = evaluate(server, sn.List(sn.Enum("a", "b")), pairs)
    assert result.classes["y"] == {"a": scores(0.5, 0.5, 0.5, 2), "b": scores(0.5, 1, 2 / 3, 1)}
    assert result.confusion == {}


def test_free_text_is_a_class_only_if_its_labels_repeat(server):
    pairs = [("Cat", "cat"), ("Cat", "A cat!"), ("Dog", "dog"), ("Dog", "cat")]
    result = evaluate(server, str, pairs)
    assert result.classes["y"] == {"Cat": scores(0.5, 0.5, 0.5, 2), "Dog": scores(1, 0.5, 2 / 3, 2)}
    assert result.confusion["y"]["Cat"] == {"Cat": 1, "(other)": 1, "Dog": 0}
    assert evaluate(server, str, pairs[:3]).classes == {}


def test_nested_fields_are_scored_apart(server):
    schema = {"paid": bool, "to": {"city": str}, "items": sn.List({"name": str, "price": float})}
    items = [{"name": "tar", "price": 2}, {"name": "rope", "price": 3}]
    right = {"paid": True, "to": {"city": "Oslo"}, "items": items}
    answers = [
        right,
        right | {"items": items[::-1], "paid": False},
        right | {"items": [items[0], {"name": "rope", "price": 4}]},
        ...,
    ]
    pairs = [(json.dumps(right), answer) for answer in answers]
    result = evaluate(server, schema, pairs, sn.metrics.exact(ordered=False))
    assert result.fields == {
        "y": 0.25,
        "y.paid": 0.5,
        "y.to": 0.75,
        "y.to.city": 0.75,
        "y.items": 0.5,
        "y.items[].name": 0.75,
        "y.items[].price": 0.5,
    }
    assert result.confusion["y.paid"]["true"] == {"true": 2, "false": 1}
    assert "   50.0%  y.items[].price\n" in str(result)


def test_of_many_classes_the_summary_shows_the_worst_and_the_common_mix_ups(server):
    names = [f"intent_{i}" for i in range(77)]
    pairs = [(name, name) for name in names] + [("intent_70", "intent_3")] * 3
    result = evaluate(server, sn.Enum(*names), pairs)
    lines = str(result).splitlines()
    start = next(i for i, line in enumerate(lines) if "the worst 10 of 77 classes" in line)
    assert [line.split()[-1] for line in lines[start + 2 : start + 4]] == ["intent_3", "intent_70"]
    assert "      3  intent_70 -> intent_3" in lines and len(lines) < 40
    assert len(result.classes["y"]) == 77
