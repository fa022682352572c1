"""get_or_fill in all its forms."""

import asyncio
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import memlease
from helpers import PATIENCE, never, stat, wait_for_waiters


@pytest.fixture
def client(server):
    yield memlease.Client([server.address], timeout=PATIENCE, max_wait=600)
    assert stat(server, "curr_leases") == 0


def fail(*_):
    raise KeyError("the database is down")


def test_a_herd_of_threads_loads_once(client, server):
    def loader():
        wait_for_waiters(server, 7)  # Which also shows that a waiter does not hold the GIL.
        return ["row"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: client.get_or_fill("k", 60, loader), range(8))) == [
            ["row"]] * 8


def test_an_overtaken_fill_is_returned_and_not_kept(client):
    assert client.get_or_fill("k", 60, lambda: client.invalidate("k") and "old") == "old"
    assert client.get_or_fill("k", 60, lambda: "new") == client.get_or_fill("k", 60, never) == "new"


def test_a_failure_gives_the_lease_back(client, server):
    failures = []  # Their tracebacks keep the frames alive.
    for call in (lambda: client.get_or_fill("k", 60, fail),
                 lambda: client.get_or_fill("k", 60, lambda: (row for row in "unpicklable")),
                 lambda: client.get_or_fill_many(["k", "j"], 60, fail),
                 lambda: client.get_or_fill_many(["k", "j"], 60, lambda keys: ["too few"]),
                 lambda: asyncio.run(client.aget_or_fill("k", 60, fail))):
        failures.append(pytest.raises((KeyError, TypeError, ValueError), call))
        assert stat(server, "curr_leases") == stat(server, "curr_items") == 0


def test_a_missing_row_is_cached(client):
    assert client.get_or_fill("k", 60, lambda: None) is client.get_or_fill("k", 60, never) is None
    assert client.get("k", "missed") == "missed"


def test_a_batch_loads_what_is_missing(client):
    client.set("a", 0)
    asked = []
    rows = client.get_or_fill_many(list("abcb"), 60, lambda keys: asked.append(keys) or {"b": 1})
    assert (rows, asked) == ({"a": 0, "b": 1}, [["b", "c"]])
    assert client.get_or_fill_many(["a", "b", "c"], 60, never) == rows


def test_a_batch_fills_its_own_and_then_waits(client, server):
    def hold():
        batches.append(pool.submit(client.get_or_fill_many, ["a", "b"], 60, lambda keys: keys))
        wait_for_waiters(server, 1)
        assert client.get("b") == "b"
        return "holder"

    batches = []
    with ThreadPoolExecutor() as pool:
        client.get_or_fill("a", 60, hold)
    assert batches[0].result() == {"a": "holder", "b": "b"}


def test_a_herd_of_tasks_loads_once_and_may_be_cancelled(client, server):
    async def main():
        async def loader():
            loads.append(1)
            await release.wait()
            return "row"

        loads, release = [], asyncio.Event()
        holder = asyncio.create_task(client.aget_or_fill("k", 60, loader))
        while not loads:
            await asyncio.sleep(0.01)
        assert client.get_or_fill("k", 60, lambda: "did not block") == "did not block"
        tasks = [asyncio.create_task(client.aget_or_fill("k", 60, loader)) for _ in range(60)]
        await asyncio.to_thread(wait_for_waiters, server, 60)
        for task in (*tasks[:30], holder):
            task.cancel()
        while len(loads) < 2:
            await asyncio.sleep(0.01)
        release.set()
        assert await asyncio.gather(*tasks[30:]) == ["row"] * 30
        assert len(loads) == 2

    asyncio.run(asyncio.wait_for(main(), PATIENCE))


def test_a_herd_of_greenlets_loads_once(server):
    printed = subprocess.check_output([sys.executable, "-c", f"""if True:
        import gevent.monkey; gevent.monkey.patch_all()
        import memlease, time
        client = memlease.Client([{server.address!r}], timeout=30, max_wait=600)
        def loader():
            print("loaded")
            time.sleep(0.1)
            return 1
        gevent.joinall([gevent.spawn(client.get_or_fill, "k", 60, loader) for _ in range(9)],
                       raise_error=True)"""], timeout=60)
    assert printed == b"loaded\n"


def test_ctrl_c_ends_a_wait(client, server):
    def hold():
        script = f"""if True:
            import memlease, signal
            signal.signal(signal.SIGINT, signal.default_int_handler)
            memlease.Client([{server.address!r}], max_wait=600).get_or_fill("k", 60, str)"""
        waiter = subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE)
        wait_for_waiters(server, 1)
        waiter.send_signal(signal.SIGINT)
        return waiter.communicate(timeout=PATIENCE)[1]

    assert client.get_or_fill("k", 60, hold).endswith(b"KeyboardInterrupt\n")


def test_the_decorator(client):
    rows = {1: "one"}

    @client.cached("name:{user}:{language}", ttl=60)
    def name(user, language="en"):
        return rows[user]

    @client.cached(lambda database, user: f"async:{user}", ttl=60)
    async def async_name(database, user):
        return database[user]

    assert name(1) == asyncio.run(async_name(rows, 1)) == "one"
    rows[1] = "uno"
    assert name(user=1, language="en") == asyncio.run(async_name(rows, 1)) == "one"
    assert name.invalidate(1) and async_name.invalidate(None, 1)
    assert name(1) == asyncio.run(async_name(rows, 1)) == client.get(name.key(1)) == "uno"
    with pytest.raises(ValueError, match="language"):
        client.cached("name:{user}", ttl=60)(name.__wrapped__)


def test_a_loader_is_told_of_a_marker(start, tmp_path):
    (file := tmp_path / "pools.toml").write_text(
        f'clusters.main.servers = ["{start().address}"]\nmarkers.servers = ["{start().address}"]')
    client = memlease.Client(file, timeout=PATIENCE)
    client.invalidate_many(["written", "also"])
    assert client.get_or_fill("written", 60, memlease.reads_primary) is True
    rows = client.get_or_fill_many(["also", "not"], 60, lambda keys: [memlease.reads_primary()])
    assert rows == {"also": True, "not": False}


def test_on_memcached_it_works_without_leases(start):
    client = memlease.Client([start(kind="memcached").address], timeout=PATIENCE)
    assert client.get_or_fill("k", 60, lambda: 1) == client.get_or_fill("k", 60, never) == 1
