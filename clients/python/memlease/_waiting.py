"""Waiting for another client's fill, in a way that suits the caller's kind of concurrency."""

import asyncio
import functools
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ._native import Miss, Wait

_POLL_SECONDS = 0.005
_MOST_ASYNC_WAITS = 256  # Further ones queue.


def how_to_wait() -> Wait:
    """The holder may be a task or a greenlet of this thread, which a blocked thread would stop."""
    monkey = sys.modules.get("gevent.monkey")
    patcher = sys.modules.get("eventlet.patcher")
    if (monkey and monkey.is_module_patched("time")) or (
            patcher and patcher.is_monkey_patched("time")):
        time.sleep(_POLL_SECONDS)
        return Wait.NO
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return Wait.YES
    return Wait.NEVER


def wait_for_turn(found: Any) -> Any:
    """Takes a value or a Miss, and returns a value or a Miss that is the caller's to load."""
    while type(found) is Miss and found.pending:
        found = found.resume(how_to_wait())
    return found


async def await_turn(found: Any) -> Any:
    """The same, with no wait on the event loop."""
    while type(found) is Miss and found.pending:
        miss = found
        waiting = _waiters(os.getpid()).submit(miss.resume, Wait.YES)
        try:
            found = await asyncio.wrap_future(waiting)
        except asyncio.CancelledError:
            waiting.add_done_callback(lambda _: miss.give_back())
            raise
    return found


@functools.lru_cache(maxsize=1)
def _waiters(process: int) -> ThreadPoolExecutor:
    """Waits have their own threads, or they could take all those that the fills need."""
    return ThreadPoolExecutor(_MOST_ASYNC_WAITS, f"memlease-wait-{process}")
