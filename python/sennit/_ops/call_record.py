"""What a journal has of one particular call of a tool, so that a resumed run does not repeat it.

A tool's usual results may pass to another row that makes the same call. These never do, because
their keys hold the call's address: its row, its program and its path.
"""

from __future__ import annotations

import copy
import hashlib
from typing import Any

from .. import _core
from .._primitive import built_in
from .approval import WaitingCall

#: The tag of the equations whose tools' calls are recorded, as they are in a run that may resume.
RESUMABLE = "sennit.resumable"

_ID_LENGTH = 32


def _id_for(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:_ID_LENGTH]


class CallRecord:
    """The record of one call. Without a journal it keeps nothing."""

    def __init__(
        self, runtime: _core.RuntimeHandle | None, address: str, name: str, args: dict[str, Any]
    ) -> None:
        self._runtime = runtime
        self._address = address
        self._name = name
        self._args = args

        # The rest of a named address is the row's place, which changes when rows are moved.
        whose_and_where, _, _ = address.partition(";")
        args_json = _core.prim_compute(built_in("to_json")._reference, args, {})
        self._id = _id_for(whose_and_where, name, args_json)
        #: The key under which the call's result or failure is stored.
        self.key = f"call {self._id}"

    def waiting_call(self) -> WaitingCall:
        """Returns the call to decide on. Each start uses up an id, and with it any approval."""
        call_id = self._id
        while self._has_started(call_id):
            call_id = _id_for(call_id)
        may_have_run = call_id != self._id
        return WaitingCall(call_id, self._name, copy.deepcopy(self._args), may_have_run)

    def note_start(self, call: WaitingCall) -> None:
        """Stores that an approved call is about to run."""
        key = f"start {call.id}"
        _core.tool_store(self._runtime, self._address, self._name, key, self._args, "approved")

    def _has_started(self, call_id: str) -> bool:
        key = f"start {call_id}"
        note = _core.tool_recall(self._runtime, self._address, self._name, key, self._args, 0)
        return note is not _core.MISSING
