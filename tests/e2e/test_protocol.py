"""What clients rely on in the protocols, and where we differ from memcached on purpose."""

import glob
import socket
import time

import pytest

from servers import MB, SANITIZED
from wire import Op, Status, packet, storage, words

BAD_FORMAT = "CLIENT_ERROR bad command line format"
TOO_LARGE = "SERVER_ERROR object too large for cache"


def test_a_line_may_end_in_a_bare_line_feed(client):
    client.send("set k 0 0 1\nv\r\nget k\nmn\n")
    assert client.through("MN\r\n") == "STORED\r\nVALUE k 0 1\r\nv\r\nEND\r\nMN\r\n"


@pytest.mark.parametrize("requests", [
    b"set k 5 0 4\r\n\r\n\r\n\r\nget k other k\r\nms m 1\r\n7\r\nma m v\r\ndelete k\r\nquit\r\n",
    packet(Op.SETQ, "k", "value", words(5, 0)) + packet(Op.DELETE, "k") + packet(Op.QUIT),
], ids=["text", "binary"])
def test_a_request_may_be_split_at_any_byte(daemon, requests):
    def replies(*pieces):
        client = daemon.connect()
        for piece in pieces:
            client.send(piece)
            time.sleep(0.001)
        return client.rest()

    whole = replies(requests)
    assert len(whole) >= 48
    for at in range(1, len(requests)):
        assert replies(requests[:at], requests[at:]) == whole
    assert replies(*(bytes([byte]) for byte in requests)) == whole


def test_extra_and_trailing_spaces_are_fine(client):
    assert client.ask("set   k  1   0  1  \r\nv") == "STORED"
    assert [value.key for value in client.read("  get  k   k ")] == ["k", "k"]
    assert client.ask("mg  k   f ") == "HD f1"
    assert client.ask("delete  k ") == "DELETED"


def test_a_client_may_half_close_and_still_read_every_reply(client):
    client.set("k", "x" * 100_000)
    client.send("get k\r\n" * 200)
    client.socket.shutdown(socket.SHUT_WR)
    assert client.rest() == f"VALUE k 0 100000\r\n{'x' * 100_000}\r\nEND\r\n" * 200


def test_a_key_holds_any_byte_but_space_and_line_ends(client):
    every_byte = "".join(chr(byte) for byte in range(256) if chr(byte) not in " \r\n")
    for key in every_byte[:250], every_byte[-250:]:
        client.set(key, "v")
        assert client.read(f"get {key}")[0].key == key
    assert client.ask("get " + "k" * 251) == BAD_FORMAT


def test_a_multiget_has_no_fixed_length(client):
    client.fill("a-key-of-a-usual-length:", 20_000, "x" * 500)
    keys = [f"a-key-of-a-usual-length:{i}" for i in range(20_000)]
    assert [value.key for value in client.read("get " + " ".join(keys))] == keys


def test_a_long_pipeline_may_be_sent_whole_before_any_reply_is_read(daemon):
    for _ in range(10):  # Earlier ones, which stay open, leave room for later ones.
        client = daemon.connect()
        client.send(storage("k", "x" * 200) * 150_000)
        assert client.take(8 * 150_000) == "STORED\r\n" * 150_000


@pytest.mark.parametrize("line", [
    "set " + "k" * 2044 + "\r\n", "x" * 2100, "GET / HTTP/1.1\r\n", "POST /a HTTP/1.1\r\n",
], ids=["long", "endless", "GET", "POST"])
def test_a_long_line_or_http_closes_the_connection(daemon, client, line):
    other = daemon.connect()
    other.send(line + storage("planted", "v"))
    assert other.rest() == ""
    assert client.get("planted") is None


@pytest.mark.parametrize("size", [0, 1, 256, 8191, 70_000, MB - 100])
def test_a_value_holds_any_bytes_or_none(client, size):
    data = (("\r\nEND\r\n" + "".join(map(chr, range(256)))) * 4000)[:size]
    client.set("k", data)
    assert client.get("k") == data


@pytest.mark.parametrize("line, size, reply", [
    ("set " + "k" * 251 + " 0 0 {}", 9, BAD_FORMAT),
    ("set k nonsense 0 {}", 9, BAD_FORMAT),
    ("set k 4294967296 0 {}", 9, BAD_FORMAT),
    ("set k 0 soon {}", 90_000, BAD_FORMAT),
    ("cas k 0 0 {} nonsense", 9, BAD_FORMAT),
    ("ms k {} !", 9, "CLIENT_ERROR invalid flag"),
    ("set k 0 0 {}", 2 * MB, TOO_LARGE),
    ("ms k {}", 2 * MB, TOO_LARGE),
    ("replace k 0 0 {}", 90_000, "NOT_STORED"),
    ("lease-set k 5 0 0 {}", 90_000, "NOT_STORED"),
], ids=lambda value: str(value)[:20])
def test_the_stream_stays_in_step_after_a_refused_value(client, line, size, reply):
    data = ("version\r\n" * size)[:size]
    assert client.ask(f"{line.format(size)}\r\n{data}") == reply
    assert client.ask("mn") == "MN"


def test_an_exptime_above_30_days_is_a_unix_time(client):
    assert client.store("k", "", verb="add", ttl=2678400) == "STORED"
    assert client.get("k") is None
    client.set("k", ttl=2592000)
    assert 2591990 < client.ttl("k") <= 2592000
    assert client.store("k", "", verb="add", ttl=2678400) == "NOT_STORED"
    client.set("k", ttl=int(time.time()) + 100)
    assert 80 < client.ttl("k") <= 100


@pytest.mark.parametrize("ttl", [-1, 2**32 - 1], ids=["signed", "as libmemcached prints it"])
def test_a_negative_exptime_means_expired(client, ttl):
    client.set("k", "old")
    client.set("k", "new", ttl=ttl)
    assert client.get("k") is None


def test_times_after_2038_work(client):
    moment = 2**31 + 10**8
    client.set("k", ttl=moment)
    assert client.ttl("k") == pytest.approx(moment - time.time(), abs=30)


def test_a_lifetime_is_exact_to_a_fraction_of_a_second(client):
    before = time.monotonic()
    client.set("k", ttl=1)
    after = time.monotonic()
    while (asked := time.monotonic()) and client.get("k"):
        assert asked < after + 1
        time.sleep(0.005)
    assert time.monotonic() > before + 0.95


@pytest.mark.skipif(SANITIZED, reason="libfaketime crashes while a sanitizer starts")
def test_setting_the_wall_clock_does_not_move_relative_lifetimes(start, folder):
    offset = folder / "offset"
    offset.write_text("+0")
    client = start(env={
        "LD_PRELOAD": glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0],
        "FAKETIME_TIMESTAMP_FILE": str(offset), "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }).connect()
    client.set("k", ttl=100)
    for seconds in 86400, -86400:
        (folder / "next").write_text(f"{seconds:+}")
        (folder / "next").replace(offset)
        assert client.stats()["time"] == pytest.approx(time.time() + seconds, abs=30)
        assert 70 < client.ttl("k") <= 100


def test_flags_are_32_bits(client):
    client.set("k", flags=2**32 - 1)
    assert client.store("k", "w", flags=2**32) == BAD_FORMAT
    assert client.read("get k")[0].flags == 2**32 - 1


def test_cas_values_are_small_unique_and_rising(daemon):
    clients = [daemon.connect(), daemon.connect()]
    history = {f"k{i}": [] for i in range(50)}
    for turn in range(6):
        for key, seen in history.items():
            clients[turn % 2].set(key)
            seen.append(clients[0].read(f"gets {key}")[0].cas)
    every = sum(history.values(), [])
    assert len(set(every)) == len(every) and 0 < min(every) and max(every) < 2**31
    assert all(seen == sorted(seen) for seen in history.values())


def test_append_and_prepend_keep_flags_and_lifetime(client):
    client.set("k", "b", flags=7, ttl=100)
    client.set("k", "c", flags=1, ttl=5000, verb="append")
    client.set("k", "a", flags=2, ttl=0, verb="prepend")
    assert client.read("get k") == [("k", 7, "abc", None)]
    assert 70 < client.ttl("k") <= 100


def test_incr_wraps_and_decr_stops_and_leaves_no_padding(client):
    client.set("n", str(2**64 - 1))
    assert client.ask("incr n 11") == "10"
    assert client.ask("decr n 1") == "9"
    assert client.get("n") == "9"
    assert client.ask("decr n 100") == "0"


def test_a_set_that_is_too_large_removes_the_old_value(client):
    client.set("k")
    assert client.store("k", "x" * MB) == TOO_LARGE
    assert client.get("k") is None


def test_noreply_silences_errors_too(client):
    client.set("word", "abc")
    client.send(storage("k", "x" * MB, tail=" noreply") + storage("k" * 251, "v", tail=" noreply"))
    client.send("incr word 1 noreply\r\nincr word x noreply\r\ntouch word x noreply\r\n")
    assert client.ask("mn") == "MN"


def test_the_version_is_memcacheds_and_ours_is_a_stat(daemon, client):
    assert client.ask("version") == "VERSION 1.6.45"
    assert daemon.connect().call(Op.VERSION).value == "1.6.45"
    assert f"memleased {client.stats()['memlease_version']} " in daemon.log()


def test_quiet_binary_commands_are_ended_by_a_no_op(client):
    replies = client.quiet_replies([
        packet(Op.SETQ, "a", "1", words(3, 0)), packet(Op.GETKQ, "missing"),
        packet(Op.ADDQ, "a", "2", words(0, 0), opaque=7), packet(Op.GETKQ, "a", opaque=8)])
    assert [(reply.opaque, reply.status) for reply in replies] == [(7, Status.EXISTS), (8, 0)]
    assert (replies[1].key, replies[1].extras, replies[1].value) == ("a", words(3), "1")


def test_sasl_is_an_unknown_command_when_it_is_off(client):
    assert client.call(Op.SASL_LIST).status == Status.UNKNOWN_COMMAND
    assert client.call(Op.NOOP).status == Status.OK


@pytest.mark.parametrize("hide", ["mg k N30", "ms k 1\r\n5\r\nmd k I"], ids=["N", "I"])
def test_a_placeholder_or_invalid_item_is_absent_to_other_protocols(daemon, client, hide):
    client.lines(hide + "\r\nmn", last="MN")
    assert client.ask("mg k").startswith("HD")
    assert client.get("k") is None
    assert daemon.connect().call(Op.GET, "k").status == Status.NOT_FOUND
    assert client.grant("k")
    assert client.ask("incr k 1") == "NOT_FOUND"
    assert client.store("k", "v", verb="add") == "STORED"


def test_delete_takes_a_hold_off_and_nothing_more(client):
    client.set("k")
    assert client.ask("delete k 100 more").startswith("CLIENT_ERROR")
    assert client.ask("delete k 100") == "DELETED"
    assert client.store("k", "v", verb="add") == "NOT_STORED"


def test_the_debug_clock_is_off_unless_the_environment_asks(start, client):
    assert client.ask("debugtime 10") == "ERROR"
    client = start(env={"MEMLEASE_DEBUG_CLOCK": "1"}).connect()
    client.set("k", ttl=500)
    assert client.ask("debugtime 501") == "OK"
    assert client.get("k") is None
