"""Data files as people save them."""

import csv
import gzip
import io
import json
from pathlib import Path

import pytest
from support import command, traced

ROWS = [
    {"id": "1", "text": "café, “quoted”"},
    {"id": "2", "text": 'two\nlines; "a" } ] \\'},
    {"id": "3", "text": "é" * 3 + " à " * 5000},  # crosses the blocks in which a file is converted
]


def table(**dialect):
    file = io.StringIO()
    writer = csv.DictWriter(file, ["id", "text"], **dialect)
    writer.writeheader()
    writer.writerows(ROWS)
    return file.getvalue()


def lines(end="\n", **style):
    return end.join(json.dumps(row, ensure_ascii=False, **style) for row in ROWS)


TEXTS = {
    "plain.csv": table(lineterminator="\n"),
    "quoted.CSV": table(quoting=csv.QUOTE_ALL),
    "semicolons.csv": table(delimiter=";"),
    "titled.csv": "Tickets of May\r\n\r\n" + table() + ",\r\n\r\n",
    "tabs.tsv": table(delimiter="\t"),
    "lines.jsonl": lines(),
    "spaced.ndjson": lines("\r\n\r\n") + "\r\n",
    "indented.jsonl": lines(indent=2),
    "array.json": json.dumps(ROWS),
    "indented.json": json.dumps(ROWS, indent=2, ensure_ascii=False),
    "array.txt": json.dumps(ROWS),
}


@pytest.fixture(autouse=True)
def echo(own_folder):
    traced(lambda text: text + "").save("echo.sennit")


def run(source, *flags, status=0, stdin=None):
    done = command("run", "echo.sennit", source, "-o", "out.jsonl", *flags, stdin=stdin)
    assert done.returncode == status, done.stderr
    return done.stderr


def written(field):
    return [json.loads(line).get(field) for line in Path("out.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("name", TEXTS)
def test_each_layout_in_each_encoding_gives_the_same_rows(name):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"):
        Path(name).write_bytes(TEXTS[name].encode(encoding))
        run(name)
        assert written("output") == [row["text"] for row in ROWS], encoding


@pytest.mark.parametrize("name", ["plain.csv", "lines.jsonl", "indented.json"])
def test_a_pipe_is_read_as_a_file_is(name):
    run("-", stdin=TEXTS[name])
    assert written("output") == [row["text"] for row in ROWS]


def test_an_encoding_that_cannot_be_told_must_be_named():
    Path("in.csv").write_bytes("text\nカードが届きません\n".encode("shift_jis"))
    assert "--encoding" in run("in.csv", status=2)
    assert "unknown encoding klingon" in run("in.csv", "--encoding", "klingon", status=2)
    run("in.csv", "--encoding", "shift_jis")
    assert written("output") == ["カードが届きません"]


def test_a_stray_byte_in_utf8_is_reported_with_its_line():
    Path("in.csv").write_bytes("text\nçà\n".encode() + b"a\xffb\n")
    assert "first on line 3" in run("in.csv")
    assert written("output") == ["çà", "a\ufffdb"]


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"PK\3\4...", "Excel"), (gzip.compress(b"text\na\n", mtime=0), "zcat"), (b" \n", "is empty")],
)
def test_what_is_no_data_file_is_named_for_what_it_is(content, words):
    Path("in.csv").write_bytes(content)
    assert words in run("in.csv", status=2)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"text": "a"}\n{"text": "b\n{"text": "c"}', "invalid JSON"),
        ('{"text": "a"}\n[1]\n{"text": "c"}', "not a JSON object"),
        ('[{"text": "a"},\n7,\n{"text": "c"}]', "not a JSON object"),
    ],
)
def test_a_malformed_row_fails_with_its_line_and_the_rest_go_on(text, words):
    Path("in.jsonl").write_text(text)
    run("in.jsonl", status=1)
    assert written("output") == ["a", None, "c"]
    assert words in written("error")[1] and "line 2" in written("error")[1]


def test_an_array_that_is_cut_off_says_so():
    Path("in.json").write_text('[{"text": "a"},')
    run("in.json", status=1)
    assert written("output") == ["a", None] and "closing ]" in written("error")[1]


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl", "rows.json"])
def test_a_row_reads_the_same_wherever_a_block_of_the_file_ends(name):
    """Each row has the same odd size, so over 64 KiB of rows a block ends at each of its bytes."""
    text = 'é"\r\n\\ '
    count = 2**16 + 9
    if name == "rows.csv":
        header, row, ending = "text,n\r\n", '"é""\r\n\\ ",12\r\n', ""
    elif name == "rows.jsonl":
        header, row, ending = "", json.dumps({"text": text}, ensure_ascii=False) + "\r\n", ""
    else:
        header, row, ending = "[", json.dumps({"text": text}, ensure_ascii=False) + ",\n", "]"
    assert len(row.encode()) % 2 == 1
    Path(name).write_bytes((header + row * count + ending).encode())

    done = command("run", "echo.sennit", name, "-o", "out.json")
    assert done.returncode == 0, done.stderr
    assert [row["output"] for row in json.loads(Path("out.json").read_bytes())] == [text] * count
