"""The leases that the current request holds between a `get` and its `set`."""

import sys
import threading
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


class _Thread(threading.local):
    def __init__(self) -> None:
        self.leases: "weakref.WeakSet[Leases]" = weakref.WeakSet()


_thread = _Thread()


class Leases:
    """One request's misses that are yet to be filled. Dropping it gives them back."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._request = weakref.ref(current())
        self._scope = LeaseScope(client)
        self.take = self._scope.take
        self.end = self._scope.end
        _thread.leases.add(self)

    def read(self, key: str, may_go_unfilled: bool) -> Any:
        """Returns the value, or else a Miss, which the caller must keep."""
        found = self._client._get_or_lease(key, may_go_unfilled)
        return found if self._would_block_a_holder(key) else wait_for_turn(found)

    def keep(self, found: Any) -> Any:
        """Keeps a Miss and returns MISSING, or returns a value as it is."""
        if type(found) is not Miss:
            return found
        self._scope.keep(found)
        return MISSING

    def _would_block_a_holder(self, key: str) -> bool:
        """One thread may run several requests by turns, as under Django 3.2's ASGI handler."""
        return self._scope.holds(key) or any(
            other._scope and other._request() is not self._request() for other in _thread.leases)


class Request:
    def __init__(self, outer: "Request | None" = None) -> None:
        self.outer = outer  # The request whose view has made this one.
        self.has_ended = False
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
    outer = _current.get()  # An ASGI server may hand on the context of one that has ended.
    _current.set(Request(None if outer is None or outer.has_ended else outer))


def _finish(**_: Any) -> None:
    if request := _current.get():
        _current.set(request.outer)
        request.has_ended = True
        for held in (*request.fragments.values(), *request.pages.values()):
            held.end()


signals.request_started.connect(_start)
signals.request_finished.connect(_finish)
