"""-e: the cache is saved on exit, and loaded at the next start."""

import os
import resource
import signal
import stat
import time

import pytest

from servers import MB, SANITIZED, refusal
from tool_support import wait_for


@pytest.fixture
def path(folder):
    return folder / "cache"


@pytest.fixture
def saved(start, path):
    """A saved cache with the keys k0 to k9999, in several blocks."""
    daemon = start("-e", path)
    daemon.connect().fill("k", 10_000, "x" * 100)
    daemon.stop()
    return path


def assert_starts_cold(start, path, reason, *flags):
    daemon = start("-e", path, *flags)
    daemon.await_log("starting cold")
    assert reason in daemon.log() and not path.exists()
    client = daemon.connect()
    assert client.count_present("k", 10_000) == 0
    client.set("k1")
    assert client.get("k1") == "v"


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGUSR1])
def test_values_flags_and_cas_come_back_and_nothing_dead_does(start, path, how):
    daemon = start("-e", path, "--stale-for", 100)
    client = daemon.connect()
    client.set("flushed")
    client.ask("flush_all")
    sizes = 0, 1, 300, 9000, 70_000, 1_000_000
    for size in sizes:
        client.set(f"k{size}", (f"{size}\r\n\xff" * size)[:size], flags=size * 4000)
    client.set("deleted")
    client.ask("delete deleted")
    client.ask("mg placeholder N100")
    token = client.grant("leased")
    request = "gets flushed deleted placeholder " + " ".join(f"k{size}" for size in sizes)
    before = client.read(request)
    daemon.stop(how)

    client = start("-e", path).connect()
    assert client.read(request) == before and len(before) == len(sizes)
    assert client.lease_set("leased", token, "v") == "NOT_STORED"
    assert client.store("k1", "w", verb="cas", tail=f" {before[1].cas}") == "STORED"
    assert client.read("gets k1")[0].cas > max(value.cas for value in before)


def test_lifetimes_and_hold_offs_go_on_less_the_time_down(start, path):
    daemon = start("-e", path)
    client = daemon.connect()
    for key, ttl in ("short", 1), ("long", 1000), ("for-ever", 0):
        client.set(key, ttl=ttl)
    client.ask("delete held-short 1")
    client.ask("delete held-long 1000")
    daemon.stop()
    time.sleep(1.1)
    client = start("-e", path).connect()
    assert client.get("short") is None and 900 < client.ttl("long") <= 999
    assert client.ttl("for-ever") == -1
    assert client.store("held-short", "v", verb="add") == "STORED"
    assert client.store("held-long", "v", verb="add") == "NOT_STORED"


def test_a_delayed_flush_outlasts_the_restart(start, path):
    daemon = start("-e", path)
    daemon.connect().set("k")
    daemon.connect().ask("flush_all 1000")
    daemon.stop()
    client = start("-e", path, env={"MEMLEASE_DEBUG_CLOCK": "1"}).connect()
    assert client.get("k") == "v"
    client.ask("debugtime 1001")
    assert client.get("k") is None


def test_it_stops_serving_before_it_saves(start, path):
    daemon = start("-e", path)
    client = daemon.connect()
    client.fill("k", 200_000)
    deleted = 0
    with pytest.raises((EOFError, ConnectionError)):
        while client.ask(f"delete k{deleted}") == "DELETED":
            deleted += 1
            if deleted == 100:
                daemon.process.terminate()
    daemon.await_exit()
    client = start("-e", path).connect()
    assert client.count_present("k", deleted) == 0
    assert client.stats()["curr_items"] >= 200_000 - deleted - 1


def test_it_loads_with_another_size_and_thread_count(start, path):
    daemon = start("-e", path)
    daemon.connect().fill("k", 20_000, "x" * 1000)
    daemon.connect().set("large", "x" * 500_000)
    daemon.stop()
    daemon = start("-e", path, "-m", 500, "-t", 5, "-I", "100k")
    assert daemon.connect().count_present("k", 20_000) == 20_000
    assert daemon.connect().get("large") is None
    daemon.stop()
    client = start("-e", path, "-m", 4, "-t", 1).connect()
    kept = client.read("get " + " ".join(f"k{i}" for i in range(20_000)))
    assert len(kept) > 3000 and {value.data for value in kept} == {"x" * 1000}


def test_the_file_is_private_whatever_the_umask(start, path):
    start("-e", path, umask=0).stop()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(path.parent.glob("cache*")) == [path]


def test_the_file_is_used_once_so_a_crash_brings_nothing_back(start, saved):
    daemon = start("-e", saved)
    assert not saved.exists() and daemon.connect().ask("delete k1") == "DELETED"
    daemon.kill()
    assert_starts_cold(start, saved, "there is no")


@pytest.mark.parametrize("on_limit, code", [(signal.SIG_IGN, 1), (signal.SIG_DFL, -signal.SIGXFSZ)],
                         ids=["full disk", "crash"])
def test_a_save_that_is_cut_short_leaves_no_file(start, path, on_limit, code):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (MB // 2, MB // 2))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGXFSZ, on_limit)

    daemon = start("-e", path, preexec_fn=limit_files)
    daemon.connect().fill("k", 10_000, "x" * 100)
    daemon.process.terminate()
    daemon.await_exit(code)
    assert code != 1 or "cannot save" in daemon.log()
    assert_starts_cold(start, path, "there is no")


def test_an_old_file_is_not_loaded(start, saved):
    time.sleep(0.2)
    assert_starts_cold(start, saved, "--restore-within", "--restore-within", 0.1)


@pytest.mark.parametrize("damage, reason", [
    (lambda data: data[:-1], "cut short"),
    (lambda data: b"", "cut short"),
    (lambda data: data[:-100] + bytes([data[-100] ^ 1]) + data[-99:], "checksum"),
    (lambda data: data[:8] + b"\xff" + data[9:], "version"),
], ids=["truncated", "empty", "flipped bit", "later version"])
def test_a_damaged_file_gives_a_log_line_and_a_cold_start(start, saved, damage, reason):
    saved.write_bytes(damage(saved.read_bytes()))
    assert_starts_cold(start, saved, reason)


@pytest.mark.parametrize("fault", ["too old", "damaged"])
def test_a_file_that_is_not_loaded_does_not_end_the_warm_up(start, daemon, saved, fault):
    peer = daemon.connect()
    peer.fill("theirs", 2)
    if fault == "damaged":
        saved.write_bytes(saved.read_bytes()[:-1])
    warming = start("-e", saved, "--restore-within", 0 if fault == "too old" else 60,
                    "--warm-from", daemon.address)
    warming.await_log("starting cold")
    client = warming.connect()
    wait_for(lambda: client.get("theirs0") == "v")
    client.ask("delete theirs1")
    assert peer.get("theirs1") is None and client.get("k1") is None


def test_a_file_that_others_could_have_written_is_not_loaded(start, saved):
    saved.chmod(0o666)
    assert_starts_cold(start, saved, "another user")


def test_memcacheds_own_file_gives_a_log_line_and_a_cold_start(start, start_memcached, path):
    memcached = start_memcached("-e", path)
    memcached.connect().set("k1")
    memcached.stop(signal.SIGUSR1)
    assert_starts_cold(start, path, "memcached's")


def test_any_other_file_is_never_overwritten(start, folder, path):
    path.write_text("someone's data")
    (folder / "link").symlink_to(path)
    (folder / "other.saving").write_text("someone's data")
    os.mkfifo(folder / "pipe")
    for name in "cache", "link", "other", "pipe", ".":
        assert "overwr" in refusal("-p", "-1", "-e", folder / name)
    daemon = start("-e", folder / "later")
    (folder / "later").write_text("someone's data")
    daemon.process.terminate()
    daemon.await_exit(1)
    for name in "cache", "other.saving", "later":
        assert (folder / name).read_text() == "someone's data"


def test_two_servers_cannot_share_a_file(start, path):
    first = start("-e", path)
    first.connect().set("k")
    assert "another server" in refusal("-p", "-1", "-e", path)
    first.stop()
    assert start("-e", path).connect().get("k") == "v"


def test_a_start_that_fails_leaves_the_file_for_the_next(start, daemon, saved):
    assert "in use" in refusal("-p", daemon.port, "-e", saved)
    assert start("-e", saved).connect().count_present("k", 10_000) == 10_000


def test_a_gutter_caps_the_lifetimes_that_it_loads(start, saved):
    assert 0 < start("-e", saved, "--gutter", "--gutter-ttl", 50).connect().ttl("k1") <= 50


@pytest.mark.skipif(SANITIZED, reason="a bound on memory")
@pytest.mark.parametrize("size", [100, 300_000])
def test_saving_frees_memory_as_the_file_grows(start, path, size):
    daemon = start("-e", path, "-m", 128)
    daemon.connect().fill("k", 100 * MB // (size + 20), "x" * size)
    full = daemon.memory()
    assert max(daemon.stop_and_sample_memory(path)) < 1.4 * full
    assert path.stat().st_size > 95 * MB
