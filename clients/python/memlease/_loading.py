"""Running a loader under its lease."""

import asyncio
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from ._native import Miss

_reads_primary = ContextVar("memlease.reads_primary", default=False)


def reads_primary() -> bool:
    """Within a loader: whether a remote marker says to read the primary database."""
    return _reads_primary.get()


def run_loader(from_primary: bool, loader: Callable[..., Any], *arguments: Any) -> Any:
    token = _reads_primary.set(from_primary)
    try:
        return loader(*arguments)
    finally:
        _reads_primary.reset(token)


def load(miss: Miss, loader: Callable[[], Any], fill: Callable[[Any], Any]) -> Any:
    """Returns `fill(loader())`. An exception gives the lease back."""
    try:
        return fill(run_loader(miss.reads_primary, loader))
    finally:
        miss.give_back()


async def aload(miss: Miss, loader: Callable[[], Any], fill: Callable[[Any], Any]) -> Any:
    """The same for a loader that may return an awaitable. `fill` runs in another thread."""
    def fill_or_give_back(value: Any) -> Any:
        try:
            return fill(value)
        finally:
            miss.give_back()

    token = _reads_primary.set(miss.reads_primary)
    try:
        value = loader()
        if inspect.isawaitable(value):
            value = await value
    except BaseException:
        miss.give_back()  # Here and now, since a cancelled task may not get to await again.
        raise
    finally:
        _reads_primary.reset(token)
    return await asyncio.to_thread(fill_or_give_back, value)
