"""The batch endpoints of OpenAI and Anthropic on loopback, beside their direct ones.

with BatchStandIn() as server:
    server.reply = lambda body: prompt_of(body).upper()  # answers the requests in batches too
    server.expires = lambda body: ...                    # leaves a request unrun
    server.is_slow = True                                # no batch ends meanwhile
    server.at["submitted"] = lambda: DROP                # runs once, at that moment
    ...
    assert [len(batch.requests) for batch in server.batches] == [100, 100]

The moments are "upload", when half of the requests have come; "submit" and "submitted", before and
after the batch is made; "list"; "poll"; and "download", when half of the results have gone. What
runs there may return a response to give instead.
"""

from __future__ import annotations

import email.parser
import json
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from stand_in import KEY, Http, Reply, StandIn, _as_http, _Connection, echo, error
from stand_in_replies import Body

DROP = Http(-2)  # closes the connection without a word

ANTHROPIC_PATH = "/v1/messages/batches"
ANTHROPIC_ERRORS = {400: "invalid_request_error", 404: "not_found_error", 429: "rate_limit_error"}


@dataclass
class Batch:
    id: str
    endpoint: str
    requests: dict[str, Body]  #: By custom id.
    submission: Body  #: As it was posted.
    results: list[Body] | None = None  #: The lines, once it has ended.
    errors: list[Body] = field(default_factory=list)  #: Why it failed as a whole.

    @property
    def is_anthropics(self) -> bool:
        return self.endpoint == "/v1/messages"


def _openai_line(custom_id: str, response: Http | None) -> Body:
    line = {"id": f"batch_req_{custom_id}", "custom_id": custom_id}
    if response is None:
        expiry = {"code": "batch_expired", "message": "The completion window expired."}
        return line | {"response": None, "error": expiry}
    answer = {"status_code": response.status, "request_id": "req", "body": response.body}
    return line | {"response": answer, "error": None}


def _anthropic_line(custom_id: str, response: Http | None) -> Body:
    if response is None:
        result: Body = {"type": "expired"}
    elif response.status == 200:
        result = {"type": "succeeded", "message": response.body}
    else:
        kind = ANTHROPIC_ERRORS.get(response.status, "api_error")
        cause = {"type": kind, "message": response.body["error"]["message"]}
        result = {"type": "errored", "error": {"type": "error", "error": cause}}
    return {"custom_id": custom_id, "result": result}


def _has_succeeded(line: Body) -> bool:
    return (line.get("response") or {}).get("status_code") == 200


def _as_lines(lines: list[Body]) -> bytes:
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def _form_fields(content_type: str, data: bytes) -> dict[str, bytes]:
    head = f"content-type: {content_type}\r\n\r\n".encode()
    parts: Any = email.parser.BytesParser().parsebytes(head + data).get_payload()
    return {
        part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
        for part in parts
    }


class _BatchConnection(_Connection):
    def exchange(self, owner: Any) -> bool:
        request_line = self.rfile.readline()
        if not request_line:
            return False
        method, target, _ = request_line.decode().split()
        headers = self.read_headers()
        path = urlsplit(target).path

        size = int(headers.get("content-length", 0))
        data = self.rfile.read(size // 2)
        is_upload = method == "POST" and path in ("/v1/files", ANTHROPIC_PATH)
        if is_upload and owner._reach("upload") is DROP:
            return False
        data += self.rfile.read(size - len(data))
        if len(data) < size:
            return False

        reply = owner._serve(method, target, headers, data)
        if reply is DROP:
            return False
        if not path.endswith(("/content", "/results")) or reply.status != 200:
            self.write_reply(reply)
            return True

        half = len(reply.body) // 2
        self.wfile.write(f"HTTP/1.1 200 OK\r\ncontent-length: {len(reply.body)}\r\n\r\n".encode())
        self.wfile.write(reply.body[:half])
        if owner._reach("download") is DROP:
            return False
        self.wfile.write(reply.body[half:])
        return True


class BatchStandIn(StandIn):
    """The server. A batch ends when it is next asked about, and its results are shuffled.

    `requests` has only the direct requests.
    """

    def __init__(self, reply: Callable[[Body], Reply] = echo) -> None:
        super().__init__(reply)
        self._server.RequestHandlerClass = _BatchConnection
        self.batches: list[Batch] = []
        self.files: dict[str, bytes] = {}
        self.billed: list[Body] = []  #: Each request in a batch that has had a reply.
        self.expires: Callable[[Body], bool] = lambda _: False
        self.validate: Callable[[Batch], list[Body]] = lambda _: []  #: Only for OpenAI.
        self.is_slow = False
        self.at: dict[str, Callable[[], Http | None]] = {}
        self.results_origin = self.origin
        self.page_size = 100
        self.lists_oldest_first = False
        self.omitted: set[str] = set()  #: The fields that no description of a batch has.

    @property
    def sizes(self) -> list[int]:
        """How many requests each batch has had."""
        return [len(batch.requests) for batch in self.batches]

    def add_batch(self, endpoint: str, requests: dict[str, Body], submission: Body) -> Batch:
        """Makes a batch, as another user of the account may too."""
        with self._lock:
            batch = Batch(f"batch_{len(self.batches)}", endpoint, requests, submission)
            self.batches.append(batch)
        return batch

    def _reach(self, moment: str) -> Http | None:
        action = self.at.pop(moment, None)
        return action() if action else None

    def _serve(self, method: str, target: str, headers: dict[str, str], data: bytes) -> Http:
        url = urlsplit(target)
        if not re.search("/(batches|files)", url.path):
            return self._answer(target, headers, json.loads(data))
        is_anthropic = url.path.startswith(ANTHROPIC_PATH)
        has_own_header = is_anthropic and headers.get("x-api-key") == KEY
        if not has_own_header and headers.get("authorization") != f"Bearer {KEY}":
            return error(401, message=f"Incorrect API key provided: {headers}")

        rest = url.path.replace("/messages", "").split("/")[2:]
        match method, rest:
            case "POST", ["files"]:
                return self._upload(_form_fields(headers["content-type"], data))
            case "POST", ["batches"]:
                assert headers["content-type"] == "application/json"
                return self._reach("submit") or self._submit(is_anthropic, json.loads(data))
            case "GET", ["batches"]:
                return self._reach("list") or self._list(is_anthropic, dict(parse_qsl(url.query)))
            case "GET", ["batches", name] if self._find(name):
                return self._reach("poll") or self._poll(self._find(name))
            case "GET", ["batches", name, "results"] if self._find(name):
                return Http(200, _as_lines(self._find(name).results))
            case "GET", ["files", name, "content"] if name in self.files:
                return Http(200, self.files[name])
        return error(404)

    def _find(self, name: str) -> Any:
        return next((batch for batch in self.batches if batch.id == name), None)

    def _upload(self, fields: dict[str, bytes]) -> Http:
        assert set(fields) == {"purpose", "file"} and fields["purpose"] == b"batch"
        with self._lock:
            name = f"file-{len(self.files)}"
            self.files[name] = fields["file"]
        facts = {"bytes": len(fields["file"]), "created_at": 0, "filename": "a.jsonl"}
        kind = {"object": "file", "purpose": "batch", "status": "processed"}
        return Http(200, {"id": name} | facts | kind)

    def _submit(self, is_anthropic: bool, submission: Body) -> Http:
        if is_anthropic:
            endpoint, lines, body_field = "/v1/messages", submission["requests"], "params"
        else:
            endpoint, body_field = submission["endpoint"], "body"
            lines = list(map(json.loads, self.files[submission["input_file_id"]].splitlines()))
            assert {(line["method"], line["url"]) for line in lines} == {("POST", endpoint)}
            assert len({line["body"]["model"] for line in lines}) == 1

        requests = {line["custom_id"]: line[body_field] for line in lines}
        assert len(requests) == len(lines) <= (100_000 if is_anthropic else 50_000)
        assert all(re.fullmatch("[A-Za-z0-9_-]{1,64}", name) for name in requests)
        batch = self.add_batch(endpoint, requests, submission)
        return self._reach("submitted") or Http(200, self._describe(batch))

    def _list(self, is_anthropic: bool, query: dict[str, str]) -> Http:
        batches = [batch for batch in self.batches[::-1] if batch.is_anthropics == is_anthropic]
        if self.lists_oldest_first:
            batches.reverse()
        cursor = query.get("after_id" if is_anthropic else "after")
        if cursor:
            batches = batches[batches.index(self._find(cursor)) + 1 :]
        page = batches[: min(int(query.get("limit", 20)), self.page_size)]
        listed = {"data": list(map(self._describe, page)), "has_more": len(page) < len(batches)}
        ends = {"first_id": page[0].id, "last_id": page[-1].id} if page else {}
        return Http(200, listed | ends)

    def _poll(self, batch: Batch) -> Http:
        with self._lock:
            if batch.results is None and not self.is_slow:
                self._run(batch)
        return Http(200, self._describe(batch))

    def _respond(self, batch: Batch, body: Body) -> Http | None:
        if self.expires(body):
            return None
        response = _as_http(self.reply(body), batch.endpoint, body)
        if response.status == 200:
            self.billed.append(body)
        return response

    def _run(self, batch: Batch) -> None:
        batch.errors = self.validate(batch)
        requests = {} if batch.errors else batch.requests
        line_for = _anthropic_line if batch.is_anthropics else _openai_line
        lines = [line_for(name, self._respond(batch, body)) for name, body in requests.items()]
        random.Random(batch.id).shuffle(lines)
        for kind, has_succeeded in (("output", True), ("error", False)):
            part = [line for line in lines if _has_succeeded(line) == has_succeeded]
            if part and not batch.is_anthropics:
                self.files[f"file-{kind}-{batch.id}"] = _as_lines(part)
        batch.results = lines

    def _describe(self, batch: Batch) -> Body:
        describe = self._as_message_batch if batch.is_anthropics else self._as_openai_batch
        return {name: value for name, value in describe(batch).items() if name not in self.omitted}

    def _as_openai_batch(self, batch: Batch) -> Body:
        lines = batch.results or []
        status = "in_progress" if batch.results is None else "completed"
        if any(line["error"] for line in lines):
            status = "expired"
        completed = sum(map(_has_succeeded, lines))
        counts = {"completed": completed, "failed": len(lines) - completed}
        described = batch.submission | {
            "id": batch.id,
            "object": "batch",
            "created_at": self.batches.index(batch),
            "status": "failed" if batch.errors else status,
            "errors": {"object": "list", "data": batch.errors} if batch.errors else None,
            "request_counts": counts | {"total": len(batch.requests)},
        }
        for kind in ("output", "error"):
            name = f"file-{kind}-{batch.id}"
            described[f"{kind}_file_id"] = name if name in self.files else None
        return described

    def _as_message_batch(self, batch: Batch) -> Body:
        has_ended = batch.results is not None
        kinds = [line["result"]["type"] for line in batch.results or []]
        counts = {
            kind: kinds.count(kind) for kind in ("succeeded", "errored", "canceled", "expired")
        }
        results_url = f"{self.results_origin}{ANTHROPIC_PATH}/{batch.id}/results"
        return {
            "id": batch.id,
            "type": "message_batch",
            "created_at": f"2026-01-01T00:00:00.{self.batches.index(batch):06}Z",
            "expires_at": "2026-01-02T00:00:00Z",
            "processing_status": "ended" if has_ended else "in_progress",
            "request_counts": counts | {"processing": len(batch.requests) - len(kinds)},
            "results_url": results_url if has_ended else None,
        }
