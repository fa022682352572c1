"""Real clients and tools from Debian, unchanged."""

import pathlib
import re

import pylibmc
import pymemcache
import pytest

from django_cache import BACK_ENDS, open_cache
from servers import MB, output_of, run

SCRIPTS = pathlib.Path(__file__).parent / "clients"
LOGIN = {"username": "app", "password": "open-sesame"}


@pytest.fixture(params=["-S", "-Y"])
def guarded(request, start, auth_file):
    """A daemon that wants a SASL login, checked by Cyrus or against a file."""
    return request.getfixturevalue("sasl_daemon") if request.param == "-S" else start(
        "-Y", auth_file)


@pytest.mark.parametrize("protocol", ["-a", "-b"])
def test_memccapable(daemon, protocol):
    report = output_of("memccapable", "-h", "127.0.0.1", "-p", daemon.port, "-t", 30, protocol)
    assert "All tests passed" in report and report.count("[pass]") >= 27


@pytest.mark.parametrize("secure", [False, True], ids=["plain", "tls"])
def test_pymemcache(start, authority, secure):
    daemon = start(*authority.server_flags()) if secure else start()
    cache = pymemcache.Client(("127.0.0.1", daemon.port), default_noreply=False,
                              tls_context=authority.client() if secure else None)
    items = {f"k{i}": bytes([i]) * i * 2000 for i in range(200)}
    assert cache.set_many(items) == []
    assert cache.get_many([*items, "missing"]) == items
    assert not cache.add("k1", "x") and not cache.replace("missing", "x")
    _, cas = cache.gets("k1")
    assert cache.cas("k1", "10", cas) is True and cache.cas("k1", "20", cas) is False
    assert cache.append("k1", "0") and cache.incr("k1", 5) == 105 and cache.decr("k1", 200) == 0
    assert cache.touch("k1", -1) and cache.get("k1") is None
    assert cache.delete("k2") and not cache.delete("k2")
    with pytest.raises(pymemcache.MemcacheServerError, match="too large"):
        cache.set("k3", b"x" * 2 * MB)
    assert cache.stats()[b"curr_items"] == 197 and cache.stats("settings")[b"maxbytes"] == 64 * MB
    assert cache.flush_all() and cache.get("k4") is None
    assert cache.version() == b"1.6.45"
    cache.close()


def use_pylibmc(cache):
    items = {f"k{i}": {"row": i, "text": "x" * i * 100} for i in range(300)}
    assert cache.set_multi(items) == []
    assert cache.get_multi([*items, "missing"]) == items
    assert not cache.add("k1", 1) and cache.replace("k1", 41) and cache.incr("k1") == 42
    _, cas = cache.gets("k1")
    assert cache.cas("k1", "a", cas) and not cache.cas("k1", "b", cas)
    assert cache.prepend("k1", "z") and cache.touch("k1", 100) and cache.get("k1") == "za"
    assert cache.delete_multi(["k1", "k2"]) and cache.get("k2") is None
    with pytest.raises(pylibmc.NotFound):
        cache.decr("missing")
    assert int(cache.get_stats()[0][1]["curr_items"]) == 298


@pytest.mark.parametrize("binary", [False, True], ids=["text", "binary"])
def test_pylibmc(daemon, binary):
    use_pylibmc(pylibmc.Client([daemon.address], binary=binary, behaviors={"cas": True}))


def test_pylibmc_with_sasl(guarded):
    use_pylibmc(pylibmc.Client([guarded.address], binary=True, behaviors={"cas": True}, **LOGIN))
    with pytest.raises(pylibmc.Error):
        pylibmc.Client([guarded.address], binary=True, username="app", password="no").set("k", 1)


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_django(daemon, back_end):
    cache = open_cache(back_end, daemon)
    cache.set("user", {"name": "é"}, timeout=None)
    assert cache.get("user") == {"name": "é"} and cache.get("user", version=2) is None
    assert not cache.add("user", 1) and cache.get_or_set("count", lambda: 10) == 10
    assert cache.incr("count", 5) == 15 and cache.decr("count") == 14
    assert cache.set_many({"a": 1, "b": 2}, timeout=40 * 86400) == []
    assert cache.get_many(["a", "b", "c"]) == {"a": 1, "b": 2}
    assert cache.touch("a", 100) and not cache.touch("c", 100)
    cache.set("b", 3, timeout=0)
    assert cache.delete("a") and cache.get_many(["a", "b"]) == {}
    cache.clear()
    assert cache.get("user") is None
    cache.close()


def visit_with_php(daemon, **settings):
    settings = {f"memcached.sess_{name}": value for name, value in settings.items()}
    settings |= {"session.save_handler": "memcached", "session.save_path": daemon.address}
    flags = [f"-d{name}={value}" for name, value in settings.items()]
    return [output_of("php", *flags, SCRIPTS / "session.php", action)
            for action in ("visit", "look", "visit", "leave", "visit")]


@pytest.mark.parametrize("binary", [0, 1], ids=["text", "binary"])
def test_php_sessions(daemon, client, binary):
    assert visit_with_php(daemon, binary_protocol=binary) == ["1", "1", "2", "2", "1"]
    assert client.get("memc.sess.key.visitor") == "visits|i:1;"
    assert client.get("memc.sess.key.lock.visitor") is None


def test_php_sessions_with_sasl(guarded):
    visits = visit_with_php(guarded, sasl_username="app", sasl_password="open-sesame")
    assert visits == ["1", "1", "2", "2", "1"]


def use_dalli(daemon, **env):
    assert output_of("ruby", SCRIPTS / "dalli.rb", daemon.address, env=env).splitlines() == [
        "{:id=>1}", "300", "false", "[5, 7, 0]", "ab!", "loaded", "true", "nil", "1.6.45"]


def test_dalli(daemon):
    use_dalli(daemon)


def test_dalli_with_sasl(guarded):
    use_dalli(guarded, MEMCACHE_USERNAME="app", MEMCACHE_PASSWORD="open-sesame")


def test_memcached_tool(start):
    daemon, copy = start("-o", "track_sizes"), start().connect()
    daemon.connect().fill("key:", 100, "value", flags=9, ttl=1000)

    def tool(mode):
        return output_of("/usr/share/memcached/scripts/memcached-tool", daemon.address, mode)

    (row,) = tool("display").splitlines()[1:]
    assert (row.split()[0], row.split()[4]) == ("1", "100")
    assert re.search(r"curr_items +100\n", tool("stats"))
    assert re.search(r"maxconns +1024\n", tool("settings"))
    assert re.search(r"\d+ +100\n", tool("sizes"))
    copy.send(tool("dump").replace("\n", "\r\n"))
    assert copy.lines("mn", last="MN") == ["STORED"] * 100
    assert copy.read("get key:42") == [("key:42", 9, "value", None)]
    assert 900 < copy.ttl("key:42") <= 1001


@pytest.mark.parametrize("flags", [[], ["--binary"]], ids=["text", "binary"])
def test_memcstat(daemon, client, flags):
    client.fill("k", 3)
    command = ["memcstat", f"--servers={daemon.address}", *flags]
    assert "\tcurr_items: 3\n" in output_of(*command)
    assert "\titems:1:number: 3\n" in output_of(*command, "--args=items")
    assert "1.6.45" in run(*command, "--server-version").stderr


def test_memcdump(daemon, client):
    client.fill("k", 3)
    assert sorted(output_of("memcdump", f"--servers={daemon.address}").split()) == [
        "k0", "k1", "k2"]
