"""The plain calls, and living beside pymemcache and pylibmc."""

import collections
import datetime
import os
import signal
import subprocess
import sys

import pylibmc
import pymemcache
import pymemcache.serde
import pytest

import memlease
from helpers import PATIENCE, freeze, stat
from tool_support import wait_for

VALUES = [b"", b"\0\r\nEND\r\n", "", "clé 🔑", 0, -7, 2**80, 1.5, None, [1, {"a": (2,)}],
          collections.OrderedDict(a=1), b"x" * 900_000]


@pytest.fixture
def client(server):
    return memlease.Client([server.address], timeout=PATIENCE)


def stock(kind, addresses, **options):
    if kind == "pylibmc":
        return pylibmc.Client(addresses)
    return pymemcache.HashClient(addresses, allow_unicode_keys=True, default_noreply=False,
                                 serde=pymemcache.serde.pickle_serde, **options)


@pytest.mark.parametrize("kind", ["pymemcache", "pylibmc"])
def test_each_reads_what_the_other_writes(client, server, kind):
    other = stock(kind, [server.address])
    for value in VALUES:
        for writer, reader in (client, other), (other, client):
            writer.set("k", value)
            found = reader.get("k", "missed")
            assert found == value and type(found) is type(value)


def test_it_reads_compressed_values_and_keeps_types(client, server):
    pylibmc.Client([server.address]).set("k", "text " * 1000, min_compress_len=1)
    assert client.get("k") == "text " * 1000
    client.set("k", True)
    assert client.get("k") is True


@pytest.mark.parametrize("kind, prefix",
                         [("pymemcache", ""), ("pymemcache", "app:"), ("pylibmc", "")])
def test_keys_are_placed_as_the_other_client_places_them(start, kind, prefix):
    addresses = [start().address for _ in range(5)]
    values = {f"{'k' * (i % 9)}{['', 'é', '键', '🔑'][i % 4]}:{i}": i for i in range(600)}
    options = {"key_prefix": prefix.encode()} if prefix else {}
    assert not stock(kind, addresses, **options).set_multi(values)
    ours = memlease.Client(addresses, placement=kind, unhashed_prefix=prefix, timeout=PATIENCE)
    assert len(ours.get_many(prefix + key for key in values)) == len(values)


@pytest.mark.parametrize("flags, data", [(1, b"not a pickle"), (1, b"cno_such_module\nX\n."),
                                         (2, b"1.5"), (2, b""), (4, b'a:0:{}'), (8, b"not zlib"),
                                         (16, b"\xff"), (3, b"1"), (32, b"x"), (1 << 31, b"x")])
def test_what_cannot_be_decoded_is_a_miss(client, server, caplog, flags, data):
    def plant():
        server.ask(b"set k %d 0 %d\r\n%s\r\n" % (flags, len(data), data))

    plant()
    assert client.get("k", "missed") == "missed"
    assert client.get_many(["k"]) == {}
    assert client.gets("k") == (None, None)
    assert "is taken as a miss" in caplog.text
    assert client.get_or_fill("k", 60, lambda: "row") == client.get("k") == "row"
    plant()
    assert client.get_or_fill_many(["k"], 60, lambda keys: ["row"]) == {"k": "row"}
    assert client.get("k") == "row"


@pytest.mark.parametrize("kind", ["memleased", "memcached"])
def test_the_plain_calls(start, kind):
    client = memlease.Client([start(kind=kind).address for _ in range(2)], timeout=PATIENCE)
    assert not client.replace("n", 1) and not client.touch("n", 5) and client.incr("n") is None
    assert client.add("n", 99) and not client.add("n", 1)
    assert (client.incr("n"), client.decr("n", 91), client.get("n")) == (100, 9, 9)
    _, token = client.gets("n")
    assert client.cas("n", "text", token) and not client.cas("n", "late", token)
    with pytest.raises(memlease.ServerError, match="not a counter"):
        client.incr("n")
    assert client.delete("n") and not client.delete("n")

    assert client.set_many({"a:1": 1, b"a:2": 2, "b": 3, "big": b"x" * 3_000_000}) == ["big"]
    assert client.get_many(iter(["a:1", b"a:2", "c"])) == {"a:1": 1, b"a:2": 2}
    assert client.delete_prefix("a:") and client.delete_many(["a:1", "a:2", "b"]) == 1
    assert client.set("k", 1, datetime.timedelta(days=400)) and client.get("k") == 1
    assert client.touch("k", -1) and client.get("k") is None
    assert client.set("k", 1, ttl=None) and client.flush() and client.get("k") is None


@pytest.mark.parametrize("key", ["", "a b", "a\r\nflush_all", "a\0", "k" * 251, "é" * 126, "\ud800",
                                 7, None])
def test_a_bad_key_sends_nothing(client, server, key):
    for call in (lambda: client.get(key), lambda: client.get_many(["good", key]),
                 lambda: client.set_many({"good": 1, key: 2}), lambda: client.add(key, 1),
                 lambda: client.incr(key), lambda: client.invalidate_many(["good", key]),
                 lambda: client.get_or_fill(key, 1, int), lambda: client.delete_prefix(key),
                 lambda: client.get_or_fill_many(["good", key], 1, list)):
        with pytest.raises(ValueError if isinstance(key, str) else TypeError):
            call()
    assert stat(server, "bytes_read") <= len("stats\r\n")


def test_other_mistakes_are_named(client, tmp_path):
    with pytest.raises(TypeError, match="list of keys"):
        client.get_many("abc")
    with pytest.raises(TypeError):
        client.set("k")
    assert client.get("k", default=5) == 5
    with pytest.raises(TypeError, match="ttl"):
        client.set("k", 1, "60")
    with pytest.raises(ValueError, match="delta"):
        client.incr("k", -1)
    for location, words in [([], "at least one"), (["a:b"], "bad address"), ([("a", 1)], "string"),
                            (tmp_path / "none", "No such file")]:
        with pytest.raises(memlease.ConfigError, match=words):
            memlease.Client(location)


def test_a_dead_server_is_logged_and_the_gutter_stands_in(start, tmp_path, caplog):
    server, gutter = start(), start("--gutter", "--gutter-ttl", "600")
    (file := tmp_path / "pools.toml").write_text(
        f'[clusters.main]\nservers = ["{server.address}"]\ngutter = ["{gutter.address}"]')
    client = memlease.Client(str(file), timeout=PATIENCE)
    server.kill()
    assert client.get_or_fill("k", 60, lambda: "row") == client.get("k") == "row"
    assert not client.invalidate("k") and client.get("k") is None
    assert [record.name for record in caplog.records] == ["memlease"] * 2
    assert f"{server.address}: out of use" in caplog.text
    with pytest.raises(memlease.ServerError, match=server.address):
        client.add("lock", 1)


def test_children_share_no_connection_and_retry_for_themselves(server):
    client = memlease.Client([server.address], timeout=1)
    client.set_many({f"k{i}": i for i in range(4)})
    freeze(server)
    assert not client.invalidate("other")
    children = []
    for i in range(4):
        if (child := os.fork()) == 0:
            try:
                wait_for(lambda: client.get(f"k{i}") == i)
                os._exit(any(client.get(f"k{i}") not in (i, None) for _ in range(500)))
            finally:
                os._exit(2)
        children.append(child)
    server.process.send_signal(signal.SIGCONT)
    assert [os.waitpid(child, 0)[1] for child in children] == [0] * 4


def test_exit_makes_a_last_try_and_survives_busy_daemon_threads(server, start):
    server.set(b"k")
    freeze(server)
    subprocess.run([sys.executable, "-c", f"""if True:
        import memlease, os, signal, threading
        busy = memlease.Client([{start().address!r}])
        def read():
            while True:
                busy.get_or_fill("k", -1, list)
        for _ in range(4):
            threading.Thread(target=read, daemon=True).start()
        client = memlease.Client([{server.address!r}], timeout=2)
        client.get("k")
        assert not client.invalidate("k")
        os.kill({server.process.pid}, signal.SIGCONT)"""], check=True)
    assert server.get(b"k") is None
