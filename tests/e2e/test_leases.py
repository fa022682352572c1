"""Leases over real sockets, in text and binary, between connections on different threads."""

import socket
import time

import pytest

from servers import await_stat
from tool_support import wait_for
from wire import HOT_MISS, Lease, Op, Status, Value, packet, words


class Text:
    def __init__(self, connection):
        self.connection = connection

    def begin_read(self, *keys, wait=None):
        verb = "lease-get" if wait is None else f"lease-wait {wait}"
        self.connection.send(f"{verb} {' '.join(keys)}\r\n")

    def answers(self):
        return self.connection.values()

    def fill(self, key, token, data):
        return self.connection.lease_set(key, token, data, flags=7) == "STORED"

    def read(self, key, wait=None):
        self.begin_read(key, wait=wait)
        return self.answers()[0]


class Binary(Text):
    def begin_read(self, *keys, wait=None):
        self.count = len(keys)
        if wait is None:
            requests = [packet(Op.LEASE_GET, key) for key in keys]
        else:
            requests = [packet(Op.LEASE_WAIT_MORE, key, extras=words(wait)) for key in keys[:-1]]
            requests.append(packet(Op.LEASE_WAIT, keys[-1], extras=words(wait)))
        self.connection.send(b"".join(requests))

    def answers(self):
        replies = [self.connection.packet() for _ in range(self.count)]
        return [Lease(reply.key, reply.cas, reply.value) if reply.status == Status.NOT_FOUND
                else Value(reply.key, int.from_bytes(reply.extras, "big"), reply.value, None)
                for reply in replies]

    def fill(self, key, token, data):
        return self.connection.call(Op.LEASE_SET, key, data, words(7, 0), token).status == Status.OK


@pytest.fixture(params=[Text, Binary])
def dialect(request):
    return request.param


@pytest.fixture
def daemon(start):
    return start("--lease-timeout", 100)


@pytest.fixture
def reader(daemon, dialect):
    return lambda: dialect(daemon.connect())


@pytest.fixture
def waiter(reader, client):
    """Returns a reader once the server is holding its request."""

    def begin(*keys):
        held = client.stats()["lease_waits"]
        waiting = reader()
        waiting.begin_read(*keys, wait=100_000)
        await_stat(client, "lease_waits", held + 1)
        return waiting

    return begin


def test_one_reader_is_granted_and_any_connection_may_fill(reader, client):
    token = reader().read("k").token
    assert token > HOT_MISS and reader().read("k") == ("k", HOT_MISS, "")
    assert client.get("k") is None and client.stats()["curr_items"] == 0
    assert not any(reader().fill("k", wrong, "x") for wrong in (HOT_MISS, token + 1))
    assert reader().fill("k", token, "v") and not reader().fill("k", token, "again")
    assert reader().read("k") == ("k", 7, "v", None)


@pytest.mark.parametrize("write", [
    "delete k", "md k", "incr k 1", "replace k 0 0 1\r\nx", "set k 0 -1 1\r\nx", "flush_all"])
def test_a_write_voids_the_lease(reader, client, write):
    slow = reader()
    token = slow.read("k").token
    client.ask(write)
    assert not slow.fill("k", token, "stale") and client.get("k") is None


def test_at_most_two_leases_are_open_however_many_deletes(reader, client):
    tokens = []
    for _ in range(5):
        tokens.append(reader().read("k").token)
        client.ask("delete k")
    assert [token > HOT_MISS for token in tokens] == [True, True, False, False, False]


@pytest.mark.parametrize("size", [1, 300_000])
def test_a_fill_answers_every_waiter(reader, waiter, client, size):
    token = client.grant("k")
    waiters = [waiter("k") for _ in range(4)]
    assert reader().fill("k", token, "x" * size)
    assert [each.answers() for each in waiters] == [[("k", 7, "x" * size, None)]] * 4


def test_a_voided_fill_answers_only_those_who_asked_before_the_delete(start, dialect):
    daemon = start("--max-fills", 1, "--lease-timeout", 100)
    client, early, late = daemon.connect(), dialect(daemon.connect()), dialect(daemon.connect())
    token = client.grant("k")
    early.begin_read("k", wait=100_000)
    await_stat(client, "curr_lease_waiters", 1)
    client.ask("delete k")
    late.begin_read("k", wait=100_000)
    await_stat(client, "curr_lease_waiters", 2)
    assert client.lease_set("k", token, "old") == "NOT_STORED"
    assert early.answers() == [("k", 0, "old", None)]
    assert late.answers()[0].token > HOT_MISS


def test_a_lease_given_back_goes_to_the_longest_waiter_still_there(waiter, client):
    token = client.grant("k")
    gone, first, second = waiter("k"), waiter("k"), waiter("k")
    gone.connection.close()
    await_stat(client, "curr_lease_waiters", 2)
    client.lease_set("k", token, "", ttl=-1)
    assert first.fill("k", first.answers()[0].token, "v")
    assert second.answers()[0].data == "v"


def test_a_dead_holder_delays_the_key_by_the_lease_timeout(start, dialect):
    daemon = start("--lease-timeout", 0.5)
    began = time.monotonic()
    dead = daemon.connect().grant("k")
    heir = dialect(daemon.connect())
    token = wait_for(lambda: (token := heir.read("k", wait=100_000).token) > HOT_MISS and token)
    assert time.monotonic() - began >= 0.5
    assert token != dead and not heir.fill("k", dead, "late")


def test_a_wait_ends_in_a_hot_miss_after_its_time(reader, client):
    client.grant("k")
    began = time.monotonic()
    assert reader().read("k", wait=100).token == HOT_MISS
    assert time.monotonic() - began >= 0.1


def test_a_reader_with_a_grant_does_not_wait_for_its_other_keys(reader, waiter, client):
    token = client.grant("busy")
    client.set("present")
    first = reader()
    first.begin_read("busy", "present", "free", wait=100_000)
    busy, present, free = first.answers()
    assert (busy.token, present.data) == (HOT_MISS, "v") and free.token > HOT_MISS
    second = waiter("busy", "present", "free")
    assert first.fill("free", free.token, "a") and first.fill("busy", token, "b")
    assert [answer.data for answer in second.answers()] == ["b", "v", "a"]


def test_earlier_replies_go_first_and_later_requests_wait_their_turn(daemon, client):
    token = client.grant("k")
    waiting = daemon.connect()
    assert waiting.ask("mn\r\nlease-wait 100000 k\r\nset later 0 0 1\r\nv") == "MN"
    assert waiting.is_silent() and client.get("later") is None
    client.lease_set("k", token, "v")
    assert waiting.values()[0].data == "v" and waiting.line() == "STORED"


def test_a_half_closed_waiter_gets_a_hot_miss_at_once(waiter, client):
    client.grant("k")
    waiting = waiter("k")
    waiting.connection.socket.shutdown(socket.SHUT_WR)
    assert waiting.answers() == [("k", HOT_MISS, "")]


def test_a_quiet_binary_fill_reports_only_a_refusal(daemon, client):
    token = client.grant("k")
    fills = [packet(Op.LEASE_SETQ, "k", "v", words(0, 0), token, opaque) for opaque in (1, 2)]
    (refused,) = daemon.connect().quiet_replies(fills)
    assert (refused.opaque, refused.status, client.get("k")) == (2, Status.NOT_STORED, "v")


def test_a_token_from_before_a_restart_is_refused(start, reader):
    old = start().connect().grant("k")
    assert reader().read("k").token != old and not reader().fill("k", old, "v")


def test_a_hold_off_refuses_fills_until_it_ends(reader, client):
    began = time.monotonic()
    client.ask("delete k 1")
    filler = reader()
    wait_for(lambda: filler.fill("k", filler.read("k").token, "v"))
    assert time.monotonic() - began > 0.95


def test_a_stale_value_rides_with_the_lease_alone(start, dialect):
    daemon = start("--stale-for", 100)
    client = daemon.connect()
    client.set("k", "old")
    client.ask("delete k")
    answers = [dialect(daemon.connect()).read("k") for _ in range(2)]
    assert [(each.token > HOT_MISS, each.data) for each in answers] == [(1, "old"), (0, "old")]
    assert client.get("k") is None and client.ask("mg k v") == "EN"


def test_a_gutter_caps_every_lifetime_in_every_protocol(start):
    daemon = start("--gutter", "--gutter-ttl", 100)
    client = daemon.connect()
    client.set("text")
    client.ask("ms meta 1 T5000\r\nv")
    daemon.connect().call(Op.SET, "binary", "v", words(0, 0))
    client.lease_set("fill", client.grant("fill"), "v")
    for key in "text", "meta", "binary", "fill":
        assert client.ask(f"touch {key} 0") == "TOUCHED" and 0 < client.ttl(key) <= 100
    assert client.stats()["role"] == "gutter"
