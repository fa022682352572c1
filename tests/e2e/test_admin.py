"""Reports, key listings and the other commands of operators."""

import base64
import re
import time
import urllib.parse

import pytest

from servers import MB, SANITIZED, await_stat, memory_bound
from tool_support import wait_for
from wire import Op, packet, raw, words


def fields_of(line):
    return dict(field.split("=", 1) for field in line.split())


def test_stats_count_what_happened(daemon, client):
    client.set("a", "1")
    cas = client.read("gets a missing")[0].cas
    for key, reply in ("a", "STORED"), ("a", "EXISTS"), ("missing", "NOT_FOUND"):
        assert client.store(key, "2", verb="cas", tail=f" {cas}") == reply
    for request in "incr {} 1", "decr {} 1", "touch {} 9", "delete {}":
        client.ask(request.format("a"))
        client.ask(request.format("missing"))
    client.set("b")
    once = [f"{verb}_{outcome}" for verb in ("get", "cas", "incr", "decr", "touch", "delete")
            for outcome in ("hits", "misses")]
    stats = client.stats()
    assert stats.items() >= {
        **dict.fromkeys(once, 1), "cas_badval": 1, "cmd_set": 5, "cmd_get": 2, "cmd_touch": 2,
        "curr_items": 1, "total_items": 3, "curr_connections": 1, "pid": daemon.process.pid,
        "threads": 2, "limit_maxbytes": 64 * MB, "version": "1.6.45", "role": "cache"}.items()
    assert all(re.fullmatch(r"\d+\.\d{6}", stats[f"rusage_{kind}"]) for kind in ("user", "system"))
    assert not any(":" in name for name in [*stats, *client.stats("settings")])
    assert client.ask("stats reset") == "RESET"
    assert client.stats().items() >= {"cmd_set": 0, "get_hits": 0, "curr_items": 1}.items()


def test_binary_stats_are_the_same_reports(daemon, client):
    client.set("k")
    binary = daemon.connect()
    for report in "", "settings", "items", "slabs":
        names = [reply.key for reply in binary.quiet_replies([packet(Op.STAT, report)])]
        assert names == [*client.stats(report), ""]


def test_all_items_are_in_one_slab_class(start):
    client = start("-o", "track_sizes").connect()
    client.fill("small", 30, "x" * 10)
    client.fill("large", 5, "x" * 100_000)
    items, slabs, sizes = (client.stats(report) for report in ("items", "slabs", "sizes"))
    assert all(name.startswith("items:1:") for name in items) and items["items:1:number"] == 35
    assert {name.split(":")[0] for name in slabs} == {"1", "active_slabs", "total_malloced"}
    assert (slabs["active_slabs"], slabs["1:used_chunks"], slabs["1:cmd_set"]) == (1, 35, 35)
    assert sum(count for size, count in sizes.items() if int(size) > 100_000) == 5
    assert sum(sizes.values()) == 35


def test_stats_conns_shows_what_each_connection_is_doing(daemon, client):
    client.grant("k")
    waiting, uploading = daemon.connect(), daemon.connect()
    waiting.send("lease-wait 9000 k\r\n")
    uploading.send("set u 0 0 500000\r\nx")

    def state_of(peer):
        report = client.stats("conns")
        address = "tcp:%s:%d" % peer.socket.getsockname()
        return [report[name.replace("addr", "state")] for name in report if report[name] == address]

    wait_for(lambda: state_of(waiting) + state_of(uploading) == ["conn_io_pending", "conn_nread"])


def test_stats_detail_counts_by_prefix(start):
    client = start("-D", "/").connect()
    client.set("user/1")
    client.read("get user/1 user/2")
    client.ask("delete user/1")
    assert client.lines("stats detail dump") == ["PREFIX user get 2 hit 1 set 1 del 1"]


def test_each_listing_names_every_live_key_once(daemon, client):
    client.fill("k", 5000, flags=3, ttl=1000)
    client.set("expired", ttl=-1)
    client.ask("delete k0")
    odd = "a b\r\n%\xff"
    daemon.connect().call(Op.SET, odd, "v", words(0, 0))
    plain = [f"k{i}" for i in range(1, 5000)]

    rows = [fields_of(line) for line in client.lines("lru_crawler metadump all")]
    assert sorted(urllib.parse.unquote(row["key"], "latin-1") for row in rows) == sorted(
        [odd, *plain])
    row = next(row for row in rows if row["key"] == "k1")
    assert int(row["exp"]) == pytest.approx(time.time() + 1000, abs=30)
    assert (int(row["cas"]), row["cls"]) == (client.read("gets k1")[0].cas, "1")

    assert sorted(client.lines("lru_crawler mgdump all", last="EN")) == sorted(
        [f"mg {base64.b64encode(raw(odd)).decode()} b", *(f"mg {key}" for key in plain)])

    dumps = [client.lines(f"stats cachedump {slab_class} 0") for slab_class in range(64)]
    assert [len(dump) for dump in dumps] == [0, 5000] + [0] * 62
    assert {line.split()[1] for line in dumps[1]} > set(plain)
    assert len(client.lines("stats cachedump 1 7")) == 7


def test_a_listing_that_nobody_reads_is_not_held_in_memory(start):
    daemon = start("-m", 128)
    client, lister = daemon.connect(), daemon.connect(receive_buffer=16384)
    client.fill("k", 300_000)
    before = daemon.memory()
    lister.send("lru_crawler metadump all\r\n")
    wait_for(lambda: "conn_mwrite" in client.stats("conns").values())
    assert SANITIZED or daemon.memory() - before < 4 * MB
    client.fill("grows-the-index", 300_000)
    listed = re.findall(r"key=k(\d+) ", lister.through("END\r\n"))
    assert len(listed) == len(set(listed)) == 300_000


@pytest.mark.parametrize("command", [
    "slabs automove 1", "lru tune 20 40 0.2 2.0", "lru mode flat", "lru_crawler crawl all",
    "verbosity 1"])
def test_tuning_commands_answer_ok(client, command):
    assert client.ask(command) == "OK"


def test_cache_memlimit_grows_and_shrinks(start):
    daemon = start("-m", 16)
    client = daemon.connect()
    assert client.ask("cache_memlimit 96") == "OK"
    client.fill("k", 8000, "x" * 10_000)
    assert client.count_present("k", 8000) == 8000
    assert client.ask("cache_memlimit 4").startswith("MEMLIMIT_TOO_SMALL")
    assert client.ask("cache_memlimit 8") == "OK"
    wait_for(lambda: client.stats()["total_malloced"] <= 8 * MB)
    wait_for(lambda: SANITIZED or daemon.memory() < memory_bound(8))
    survivors = client.read("get " + " ".join(f"k{i}" for i in range(8000)))
    assert len(survivors) > 400 and {value.data for value in survivors} == {"x" * 10_000}
    assert client.stats()["limit_maxbytes"] == client.stats("settings")["maxbytes"] == 8 * MB


def test_watch_streams_the_chosen_events(start):
    daemon = start("-m", 2)
    client, watcher, evictions = daemon.connect(), daemon.connect(), daemon.connect()
    assert client.ask("mn") == "MN" and evictions.ask("watch evictions") == "OK"
    assert watcher.ask("watch fetchers mutations deletions connevents") == "OK"
    client.set("k\x01")
    client.get("k\x01")
    client.ask("delete k\x01")
    daemon.connect().close()
    events = [fields_of(watcher.line()) for _ in range(5)]
    assert [(event["type"], event.get("key")) for event in events] == [
        ("item_store", "k%01"), ("item_get", "k%01"), ("deleted", "k%01"),
        ("conn_new", None), ("conn_close", None)]
    client.fill("k", 300, "x" * 10_000)
    assert fields_of(evictions.line())["type"] == "eviction"
    watcher.close()
    await_stat(client, "log_watchers", 1)


def test_a_watcher_that_does_not_read_holds_nobody_up(daemon, client):
    watcher = daemon.connect(receive_buffer=16384)
    assert watcher.ask("watch mutations") == "OK"
    client.fill("k", 50_000)
    assert client.stats()["log_watcher_skipped"] > 0
    watcher.through("[skipped: ")


def test_shutdown_needs_its_flag(start, client):
    assert "not enabled" in client.ask("shutdown")
    for command in "shutdown", "shutdown graceful":
        daemon = start("-A")
        daemon.connect().send(command + "\r\n")
        daemon.await_exit()


@pytest.mark.parametrize("flag, commands", [
    ("-X", ["lru_crawler metadump all", "lru_crawler mgdump all", "stats cachedump 1 0",
            "stats hotkeys", "stats detail dump"]),
    ("-F", ["flush_all", "flush_all 1", "delete_prefix k"]),
    ("-W", ["watch", "watch mutations"]),
])
def test_flags_that_refuse_commands(start, flag, commands):
    client = start(flag).connect()
    client.set("k")
    for command in commands:
        assert re.match(r"(CLIENT_)?ERROR .* not allowed", client.ask(command))
    assert client.get("k") == "v"


def test_those_flags_hold_in_binary_too(start):
    client = start("-X", "-F", "-D", ":").connect()
    client.call(Op.SET, "secret:1", "v", words(0, 0))
    assert client.call(Op.FLUSH).status != 0
    assert client.call(Op.GET, "secret:1").value == "v"
    assert all(client.call(Op.STAT, report).status != 0 for report in ("hotkeys", "detail dump"))


def test_hot_keys_by_reads_bytes_and_contention(client):
    client.fill("cold", 500)
    client.set("popular")
    client.set("bulky", "x" * 200_000)
    client.grant("contended")
    for turn in range(20):
        client.read("get bulky " + " ".join(f"popular cold{turn * 25 + i}" for i in range(25)))
        client.read("lease-get contended")
    report = client.stats("hotkeys")
    assert [report[f"{kind}_1_key"] for kind in ("reads", "bytes", "contention")] == [
        "popular", "bulky", "contended"]
    assert report["reads_1_per_second"] > report["reads_2_per_second"]


def test_delete_prefix_removes_those_keys_and_voids_their_leases(daemon, client):
    client.fill("user:", 20_000)
    client.fill("users", 100)
    client.set("user:large", "x" * 300_000)
    voided, kept = client.grant("user:new"), client.grant("other")
    assert daemon.connect().ask("delete_prefix user:") == "OK"
    assert client.count_present("user:", 20_000) == 0 and client.get("user:large") is None
    assert client.count_present("users", 100) == client.stats()["curr_items"] == 100
    assert client.lease_set("user:new", voided, "old") == "NOT_STORED"
    assert client.lease_set("other", kept, "v") == "STORED"
    assert client.ask("delete_prefix").startswith("CLIENT_ERROR")


def test_requests_behind_a_quiet_delete_prefix_come_after_it(client):
    client.fill("k", 20_000)
    assert client.ask("delete_prefix k noreply\r\nset k1 0 0 3\r\nnew") == "STORED"
    assert client.count_present("k", 20_000) == 1 and client.get("k1") == "new"
