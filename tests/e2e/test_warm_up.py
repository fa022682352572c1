"""--warm-from, with a stock memcached as the peer."""

import base64
import time

import pytest

from servers import MB, await_stat, refusal
from tool_support import wait_for
from wire import HOT_MISS, Op, raw, words


@pytest.fixture
def peer(start_memcached):
    return start_memcached("-I", "2m")


@pytest.fixture
def old(peer):
    """A connection to the peer, which holds the key k."""
    connection = peer.connect()
    connection.set("k", "10", flags=7, ttl=1000)
    return connection


@pytest.fixture
def daemon(start, peer):
    return start("--warm-from", peer.address)


def warmed(client, key):
    """Reads twice if it must, since a loaded machine may outlast a read's patience."""
    return wait_for(lambda: client.get(key))


def assert_ended(daemon, old, reason):
    client = daemon.connect()
    await_stat(client, "warm_active", 0)
    daemon.await_log(reason)
    old.set("later")
    old.set("untouched")
    client.set("untouched", "new")
    assert client.get("later") is None and old.get("untouched") == "v"


@pytest.mark.parametrize("read", [
    lambda client: client.get("k") == "10",
    lambda client: client.ask("mg k s") == "HD s2",
    lambda client: client.read("lease-get k") == [("k", 7, "10", None)],
    lambda client: client.read("lease-wait 1000 k") == [("k", 7, "10", None)],
    lambda client: client.call(Op.GET, "k").value == "10",
], ids=["text", "meta", "lease-get", "lease-wait", "binary"])
def test_a_miss_asks_the_peer_and_keeps_value_flags_and_lifetime(daemon, old, client, read):
    reader = daemon.connect()
    wait_for(lambda: read(reader))
    assert client.read("get k") == [("k", 7, "10", None)]
    assert 900 < client.ttl("k") < 1000
    assert old.stats()["get_hits"] == client.stats()["warm_hits"] == 1


def test_the_read_that_misses_is_itself_answered_with_the_value(client, old):
    old.fill("k", 20)
    assert sum(client.get(f"k{i}") == "v" for i in range(20)) > 10


def test_values_of_every_kind_come_over_and_stats_show_it(daemon, client, old):
    old.fill("many", 3000, "x" * 100)
    old.set("empty", "")
    old.set("large", "x" * 900_000)
    old.set("too-large", "x" * (MB + 1))
    old.ask("mg placeholder N100")
    old.lines("ms invalid 1\r\nv\r\nmd invalid I\r\nmn", last="MN")
    old.ask(f"ms {base64.b64encode(raw('a b')).decode()} 1 b\r\nv")
    keys = ["too-large", "placeholder", "invalid", "absent", "empty", "large"]
    keys += [f"many{i}" for i in range(3000)]
    wait_for(lambda: [value.key for value in client.read("get " + " ".join(keys))] == keys[4:])
    assert client.get("large") == "x" * 900_000 and client.ttl("large") == -1
    binary = daemon.connect()
    wait_for(lambda: binary.call(Op.GET, "a b").value == "v")
    stats = client.stats()
    assert (stats["warm_active"], stats["warm_hits"]) == (1, 3003) and stats["warm_misses"] >= 4


def test_a_key_that_neither_has_is_granted(client, old):
    token = wait_for(lambda: (token := client.read("lease-get new")[0].token) > HOT_MISS and token)
    assert client.lease_set("new", token, "v") == "STORED"


def test_misses_share_one_fetch_and_a_slow_peer_means_a_prompt_miss(daemon, client, peer, old):
    readers = [daemon.connect() for _ in range(10)]
    peer.freeze()
    for reader in readers:
        reader.send("get k\r\n")
    assert [reader.values() for reader in readers] == [[]] * 10
    peer.thaw()
    assert warmed(client, "k") == "10"
    assert old.stats()["get_hits"] <= 1 + client.stats()["warm_errors"]


def test_a_delete_that_overtakes_a_fetch_wins(daemon, client, peer, old):
    deleter = daemon.connect()
    peer.freeze()
    assert client.get("k") is None, "the read gives up, and its fetch goes on"
    deleter.send("delete k\r\n")
    await_stat(client, "delete_misses", 1)
    peer.thaw()
    assert deleter.line() == "NOT_FOUND"
    assert client.get("k") is None and client.stats()["warm_hits"] == 0


@pytest.mark.parametrize("write", [
    "set k 0 0 1\r\nx", "add k 0 0 1\r\nx", "replace k 0 0 1\r\nx", "append k 0 0 1\r\nx",
    "cas k 0 0 1 5\r\nx", "incr k 1", "delete k", "delete k 5", "touch k -1", "ms k 1\r\nx", "md k",
    "md k I", "ma k", "delete k noreply\r\nmn", "set k 0 0 1048576\r\n" + "x" * MB,
], ids=lambda write: write[:16])
def test_a_write_is_acknowledged_once_the_peer_has_dropped_its_copy(client, old, write):
    client.ask(write)
    assert old.get("k") is None and client.stats()["warm_deletes"] == 1


def test_binary_writes_reach_the_peer_too(daemon, peer):
    old, new = peer.connect(), daemon.connect()
    old.call(Op.SET, "a b\r\n", "old", words(0, 0))
    new.call(Op.SET, "a b\r\n", "new", words(0, 0))
    assert old.call(Op.GET, "a b\r\n").status != 0


def test_a_delete_goes_ahead_of_the_next_fetch(client, old):
    old.fill("k", 2000)
    client.send("".join(f"delete k{i} noreply\r\nmg k{i} q\r\n" for i in range(2000)))
    assert client.lines("mn", last="MN") == [] and old.count_present("k", 2000) == 0


def test_nothing_old_comes_back_after_a_restart(start, daemon, client, peer, old):
    old.set("kept")
    assert warmed(client, "k") == "10"
    client.set("k", "new")
    daemon.kill()
    client = start("--warm-from", peer.address).connect()
    assert warmed(client, "kept") == "v" and client.get("k") is None


def test_a_delete_that_a_slow_peer_does_not_answer_ends_it(daemon, client, peer, old):
    peer.freeze()
    assert client.ask("delete k") == "NOT_FOUND"
    assert client.get("k") is None
    peer.thaw()
    assert_ended(daemon, old, "a delete did not reach the peer")


def test_a_dead_peer_means_a_miss_and_the_first_write_ends_it(daemon, client, peer, old):
    assert warmed(client, "k") == "10"
    peer.kill()
    assert client.get("other") is None
    await_stat(client, "warm_errors", 1)
    assert client.stats()["warm_active"] == 1
    client.set("k", "new")
    assert client.stats()["warm_active"] == 0 and client.get("k") == "new"


def test_a_peer_that_closes_idle_connections_does_not_end_it(start):
    peer = start("-o", "idle_timeout=1")
    client = start("--warm-from", peer.address).connect()
    client.set("first")
    time.sleep(1.2)
    client.set("second")
    assert client.stats().items() >= {"warm_active": 1, "warm_deletes": 2}.items()
    assert peer.connect().stats()["idle_kicks"] >= 1


@pytest.mark.parametrize("command, reason", [
    ("flush_all", "flushed"), ("flush_all 1000", "flushed"), ("delete_prefix k", "prefix"),
    ("warm_up stop", "stopped it")])
def test_commands_that_end_it(daemon, client, old, command, reason):
    assert client.ask(command) == "OK"
    assert client.get("k") is None
    assert_ended(daemon, old, reason)


def test_it_ends_after_its_time(start, peer, old):
    assert_ended(start("--warm-from", peer.address, "--warm-for", 0.2), old, "--warm-for")


def test_a_peer_that_wants_a_login_ends_it(start, start_memcached, auth_file):
    daemon = start("--warm-from", start_memcached("-Y", auth_file).address)
    assert daemon.connect().get("k") is None
    daemon.await_log("without auth")


def test_a_gutter_refuses_the_flag(peer):
    assert "--gutter" in refusal("-p", "-1", "--gutter", "--warm-from", peer.address)
