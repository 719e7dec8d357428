"""The two examples about a restaurant, and the benchmark that scores the first."""

import io
import json
import runpy

import bookings
import concierge
import pytest
import sennit as sn
from stand_in import Says
from support import MODEL, ROOT

NOTHING = dict.fromkeys(bookings.Booking.model_fields)


def answer(**slots):
    return json.dumps(NOTHING | slots)


@pytest.mark.parametrize("is_traced", [False, True])
def test_a_booking_is_sent_back_until_it_has_only_the_customers_words(server, is_traced):
    def read(text, requested):
        return bookings.read_booking(text, requested, MODEL)

    server.script(answer(time="20:00"), answer(last_name="8pm"), answer(time="8pm", date=""))
    booking = (sn.trace(read)("", "").call if is_traced else read)("At 8pm.", "")
    assert booking.model_dump() == NOTHING | {"time": "8pm"}
    assert "We asked for: nothing\nCustomer: At 8pm." in server.prompts[0]
    assert "did not say '20:00'" in server.prompts[1] and "no digits" in server.prompts[2]


def test_the_benchmark_scores_each_slot_and_counts_the_rejections(server, tmp_path, capsys):
    header = "text,requested,date,time,people,first_name,last_name\n"
    (tmp_path / "train.csv").write_text(header + "By 5pm,,,5pm,,,\n")
    test = "At 8pm.,,,8pm.,,,\nWe are six,,,,six,,\nAt noon,,,noon,,,\nHello,,,,,,\n"
    (tmp_path / "test.csv").write_text(header + test)

    def reply(body):
        prompt = " ".join(message["content"] for message in body["messages"])
        assert 'We asked for: nothing\nCustomer: By 5pm {"date":null,"time":"5pm"' in prompt
        if "We are six" in prompt:
            return answer(people="six" if "did not say" in prompt else "6")
        if "At noon" in prompt:
            return answer(time="12:00")
        return answer(time="8pm") if "At 8pm" in prompt else answer(first_name="Hello")

    server.reply = reply
    benchmark = runpy.run_path(str(ROOT / "bench/restaurants.py"))
    for requests in (7, 8):  # A second run asks again only for the row that failed.
        benchmark["main"](tmp_path, 4, MODEL)
        shown = capsys.readouterr().out
        assert "| time | 2 | 100 / 50 / 67 | 50 / 50 / 50 | 100 / 50 / 67 | 0 / 0 / 0 |" in shown
        assert "| all slots | 3 | 67 / 67 / 67 | 25 / 33 / 29 | 100 / 33 / 50 |" in shown
        assert "| rows wholly right | 4 | 2 | 1 | 2 | 1 |" in shown
        assert "sent back: 3, in 2 rows" in shown
        assert "accepted: 1, of which 1 wholly right. Failed: 1." in shown
        assert len(server.requests) == requests


@pytest.mark.parametrize(("decision", "left"), [("y", "18:00"), ("n", "18:00, 20:30")])
def test_the_concierge_books_only_with_approval(server, monkeypatch, capsys, decision, left):
    def reply(body):
        last = body["messages"][-1]
        if last["role"] == "tool":
            return last["content"]
        if last["content"] == "Book it.":
            return Says(tools=[("book_table", {"time": "20:30", "name": "Ana"})])
        return Says(tools=[("free_times", {})])

    server.reply = reply
    monkeypatch.setattr("sys.stdin", io.StringIO(f"When?\nBook it.\n{decision}\nAnd now?\n\n"))
    concierge.chat(MODEL)
    first, second, third, _ = capsys.readouterr().out.splitlines()
    assert (first, third) == ("> Free tonight: 18:00, 20:30.", f"> Free tonight: {left}.")
    assert "Allow book_table" in second and ("Booked for Ana" in second) == (decision == "y")
    assert server.requests[-1]["messages"][1]["content"] == "When?"
