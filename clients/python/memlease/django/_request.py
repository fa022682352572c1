"""The leases that the current request holds between a `get` and its `set`."""

import sys
import weakref
from contextvars import ContextVar
from types import FrameType
from typing import Any

from django.core import signals

from .._client import Client
from .._native import LeaseScope, Miss
from .._waiting import wait_for_turn

MISSING: Any = object()
_MOST_WRAPPERS = 12  # Frames that tracers and debug tools may put between Django and the back end.


class Leases:
    """Misses of one client's keys that are yet to be filled. Dropping it gives them back."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._scope = LeaseScope(client)
        self.take = self._scope.take
        self.end = self._scope.end
        self.may_fill_last = False

    def get(self, key: str, may_go_unfilled: bool) -> Any:
        """Returns the value, or else keeps the miss and returns MISSING."""
        found = self._client._get_or_lease(key, may_go_unfilled)
        if not self._scope.holds(key):
            found = wait_for_turn(found)
        if type(found) is not Miss:
            return found
        self.may_fill_last = found.may_fill
        self._scope.keep(found)
        return MISSING


class Request:
    def __init__(self) -> None:
        self.fragments: dict[Client, Leases] = {}
        # By client and URL. Django's request object owns each, so even where no signal marks the
        # end, as when a script calls a view, its leases go back when that object does.
        self.pages: "weakref.WeakValueDictionary[tuple[Client, str], Any]" = (
            weakref.WeakValueDictionary())


_current: ContextVar[Request | None] = ContextVar("memlease.request", default=None)
current_if_any = _current.get


def current() -> Request:
    request = _current.get()
    if request is None:
        _current.set(request := Request())
    return request


def callers_locals(module: str, function: str) -> dict[str, Any] | None:
    """The variables of that function, if it is what has called the cache.

    Django tells a back end nothing of why it reads a key. Only a reader that goes on to fill the
    key may take its lease: any other would keep the real ones waiting.
    """
    frame: FrameType | None = sys._getframe(1)
    for _ in range(_MOST_WRAPPERS):
        if frame is None:
            break
        if frame.f_code.co_name == function and frame.f_globals.get("__name__") == module:
            return frame.f_locals
        frame = frame.f_back
    return None


def _start(**_: Any) -> None:
    _current.set(Request())


def _finish(**_: Any) -> None:
    if request := _current.get():
        _current.set(None)
        for held in (*request.fragments.values(), *request.pages.values()):
            held.end()


signals.request_started.connect(_start)
signals.request_finished.connect(_finish)
