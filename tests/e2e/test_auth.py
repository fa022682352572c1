"""Logins: -Y in text and binary, and -S."""

import hmac
import signal
import socket

import pytest

from servers import MB, SANITIZED, await_stat, refusal
from wire import Op, Status, packet, raw, storage, words

UNAUTHENTICATED = "CLIENT_ERROR unauthenticated"
FAILED = "CLIENT_ERROR authentication failure"


@pytest.fixture
def daemon(start, auth_file):
    return start("-Y", auth_file, "-A", "-vv")


def log_in(client, login="app open-sesame"):
    return client.store("anything", login)


def log_in_plain(client, password="open-sesame"):
    return client.call(Op.SASL_START, "PLAIN", f"\0app\0{password}").status


def test_only_a_whole_login_from_the_file_is_accepted(daemon, client):
    for login in "app wrong", "app open-sesam", "app open-sesame!", "other open-sesame", "app", "":
        assert log_in(client, login) == FAILED
    assert log_in(client) == "STORED"
    assert client.get("anything") is None
    assert log_in(daemon.connect(), "other two words:and a colon") == "STORED"
    assert client.stats().items() >= {"auth_cmds": 8, "auth_errors": 6}.items()


def test_requests_may_follow_the_login_at_once(client):
    client.send(storage("login", "app open-sesame") + storage("k", "x" * 50_000) + "mg k s\r\n")
    assert client.lines("mn", last="MN") == ["STORED", "STORED", "HD s50000"]


def test_nothing_works_before_a_text_login(daemon, client):
    log_in(client)
    client.set("k", "5")
    stranger = daemon.connect()
    for request in ["get k", "gets k k", "gat -1 k", "mg k v", "me k", "md k", "ma k", "delete k",
                    "incr k 1", "touch k -1", "ms k 1\r\nx", "append k 0 0 1\r\nx", "lease-get new",
                    "lease-wait 10 new", "lease-set new 5 0 0 1\r\nx", "delete_prefix k",
                    "flush_all", "flush_all noreply", "stats", "lru_crawler metadump all", "watch",
                    "cache_memlimit 8", "verbosity 0", "warm_up stop", "shutdown"]:
        assert stranger.ask(request) == UNAUTHENTICATED, request
    assert client.get("k") == "5" and client.stats()["lease_grants"] == 0


@pytest.mark.parametrize("server", ["daemon", "sasl_daemon"])
def test_nothing_works_before_a_binary_login(request, server):
    daemon = request.getfixturevalue(server)
    client = daemon.connect()
    assert "PLAIN" in client.call(Op.SASL_LIST).value.split()
    assert log_in_plain(client, "wrong") == Status.AUTH_FAILED
    assert log_in_plain(client) == Status.OK
    assert client.call(Op.SET, "k", "v", words(0, 0)).status == Status.OK
    for attempt in [packet(Op.GET, "k"), packet(Op.SETQ, "k", "x", words(0, 0)), packet(Op.FLUSH),
                    packet(Op.DELETE, "k"), packet(Op.STAT), packet(Op.LEASE_GET, "k")]:
        stranger = daemon.connect()
        assert log_in_plain(stranger, "wrong") == Status.AUTH_FAILED
        stranger.send(attempt)
        assert stranger.packet().status == Status.AUTH_FAILED
        assert stranger.rest() == ""
    assert client.call(Op.GET, "k").value == "v"
    daemon.stop()
    assert "conn_new" in daemon.log() and "sesame" not in daemon.log()


def test_cyrus_runs_an_exchange_of_several_steps(sasl_daemon):
    client = sasl_daemon.connect()
    assert client.call(Op.SASL_STEP, "CRAM-MD5", "app 00").status == Status.AUTH_FAILED
    challenge = client.call(Op.SASL_START, "CRAM-MD5")
    assert challenge.status == Status.AUTH_CONTINUE
    proof = hmac.new(b"open-sesame", raw(challenge.value), "md5").hexdigest()
    assert client.call(Op.SASL_STEP, "CRAM-MD5", f"app {proof}").status == Status.OK
    assert client.call(Op.GET, "k").status == Status.NOT_FOUND


def test_cyrus_takes_logins_from_the_password_file_of_the_official_image(start, folder):
    def accepted(user, password):
        login = f"\0{user}\0{password}"
        return daemon.connect().call(Op.SASL_START, "PLAIN", login).status == Status.OK

    (folder / "memcached.conf").write_text("mech_list: plain\n")
    logins = folder / "pwdb"
    logins.write_text(f"app@site:first\r\nweb@{socket.gethostname()}:second:a note\nbare:third\n"
                      "empty:\n")
    daemon = start("-S", env={"SASL_CONF_PATH": str(folder), "MEMCACHED_SASL_PWDB": str(logins)})
    assert accepted("app@site", "first") and accepted("web", "second") and accepted("bare", "third")
    for login in [("app", "first"), ("app@site", "firs"), ("app@site", "first!"), ("web", "third"),
                  ("bare@site", "third"), ("empty", "")]:
        assert not accepted(*login), login
    logins.write_text("bare:changed\n")
    assert accepted("bare", "changed") and not accepted("bare", "third")
    logins.unlink()
    assert not accepted("bare", "changed")


def test_cyrus_leaves_no_way_in_by_text(sasl_daemon):
    client = sasl_daemon.connect()
    client.send(storage("k", "app open-sesame") + "get k\r\n")
    assert client.rest() == ""


def test_a_stranger_can_make_it_buffer_very_little(start, auth_file):
    daemon = start("-Y", auth_file)
    client = daemon.connect()
    log_in(client)
    before = daemon.memory()
    for _ in range(400):
        daemon.connect().send("set k 0 0 500000\r\n" + "x" * 60_000)
    await_stat(client, "curr_connections", 401)
    assert [each.line() for each in daemon.connections[1:]] == [
        "CLIENT_ERROR auth token too long"] * 400
    assert client.stats()["total_malloced"] == 0
    assert SANITIZED or daemon.peak_memory() - before < 4 * MB
    endless = daemon.connect()
    endless.send("get " + "k " * 2000)
    assert endless.rest() == ""


def test_passwords_reach_no_log_watcher_or_report(daemon, client):
    log_in(client)
    watcher = daemon.connect()
    log_in(watcher)
    assert watcher.ask("watch fetchers mutations connevents") == "OK"
    log_in(daemon.connect())
    log_in(daemon.connect(), "app mistyped-sesame")
    log_in_plain(daemon.connect())
    client.set("marker")
    seen = watcher.through("key=marker") + str(client.stats("settings"))
    daemon.stop()
    assert "conn_new" in daemon.log() and "sesame" not in daemon.log() + seen


def test_sighup_reloads_the_logins_unless_the_file_is_bad(daemon, client, auth_file):
    log_in(client)
    auth_file.write_text("app new-sesame\n")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.await_log("keeping the old logins")
    assert log_in(daemon.connect()) == "STORED"
    auth_file.write_bytes(b"# Rotated.\r\n\r\napp:new-sesame\r\n")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.await_log("reloaded the logins")
    assert log_in(daemon.connect()) == FAILED
    assert log_in(daemon.connect(), "app new-sesame") == "STORED"
    assert client.ask("mn") == "MN" and "sesame" not in daemon.log()


@pytest.mark.parametrize("content, cause", [
    ("", "no user:password"), ("a:b\nsesame\n", "line 2"), ("a:\n", "line 1")])
def test_a_bad_auth_file_is_refused_without_being_quoted(auth_file, content, cause):
    auth_file.write_text(content)
    line = refusal("-p", "-1", "-Y", auth_file)
    assert cause in line and "sesame" not in line
