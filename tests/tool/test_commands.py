"""keys, get, set, delete and stats."""

import base64
import json
import os
import pty
import signal
import subprocess
import time

import pytest

from tool_support import example_config, program

NASTY_KEY = b"k\x1b]0;title\x07\x9b\\"
NASTY_KEY_SHOWN = rb"k\x1b]0;title\x07\x9b\\"


def records(done):
    return [json.loads(line) for line in done.stdout.decode("ascii").splitlines()]


def on_terminal(*words, stream):
    """Returns what the tool writes to "stdout" or "stderr" when that alone is a terminal."""
    ours, theirs = pty.openpty()
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, stream: theirs}
    subprocess.run([program("memlease"), *words], check=True, timeout=60, **streams,
                   env={**os.environ, "LC_ALL": "C.UTF-8"})
    os.write(theirs, b"\0")
    written = b""
    while not written.endswith(b"\0"):
        written += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return written[:-1]


def test_a_value_makes_the_round_trip_byte_for_byte(start, memlease, kind):
    server = start(kind=kind)
    value = bytes(range(256)) * 1000
    memlease("set", "k", "--flags", "7", "-s", server.address, stdin=value)
    assert memlease("-s", server.address, "get", "k").stdout == value
    [record] = records(memlease("-s", server.address, "get", "k", "--json"))
    assert (record["flags"], base64.b64decode(record["value_base64"])) == (7, value)

    memlease("-s", server.address, "delete", "k")
    assert memlease("-s", server.address, "get", "k", code=1).stdout == b""
    assert records(memlease("-s", server.address, "--json", "delete", "k", code=1)) == [
        {"key": "k", "deleted": 0, "complete": True}]


@pytest.mark.parametrize("key, value", [("top", "get"), ("[a,b]", ""), ("-k", "--json")])
def test_words_are_taken_as_typed(start, memlease, key, value):
    server = start()
    memlease("-s", server.address, "set", *(["--"] if key == "-k" else []), key, value, stdin=b"no")
    assert server.get(key.encode()) == value.encode()
    memlease("-s", server.address, "delete", "--", key)
    assert server.get(key.encode()) is None


def test_keys_lists_by_prefix_with_details(start, memlease):
    server = start()
    server.fill(b"user:", 3)
    memlease("-s", server.address, "set", "other", "v", "--ttl", "1000")
    listed = memlease("-s", server.address, "keys", "user:")
    assert sorted(listed.stdout.split()) == [b"user:0", b"user:1", b"user:2"]
    assert listed.stderr == b""
    [record] = records(memlease("-s", server.address, "keys", "o", "--json"))
    assert record["key"] == "other" and 900 < record["expires_at"] - time.time() < 1002
    address, _, ttl, key = memlease("-s", server.address, "keys", "-l", "user:1").stdout.split()
    assert (address.decode(), ttl, key) == (server.address, b"never", b"user:1")
    memlease("-s", server.address, "keys", "none", code=1)


def test_control_bytes_never_reach_the_terminal(start, memlease):
    server = start()
    server.set(NASTY_KEY, "é\n\x1b[2J\x9b".encode())
    assert memlease("-s", server.address, "keys").stdout == NASTY_KEY_SHOWN + b"\n"
    [record] = records(memlease("-s", server.address, "keys", "--json"))
    assert base64.b64decode(record["key_base64"]) == NASTY_KEY
    shown = on_terminal("-s", server.address, "get", NASTY_KEY, stream="stdout")
    assert shown.decode() == "é\r\n\\x1b[2J\\xc2\\x9b\r\n"
    assert NASTY_KEY_SHOWN in memlease("-s", server.address, "get", NASTY_KEY + b"2", code=1).stderr
    assert b"\x1b" not in memlease("get", "k", NASTY_KEY, code=2).stderr


def test_delete_by_prefix_shows_progress_and_spares_other_keys(start, memlease, kind):
    server = start(kind=kind)
    server.fill(b"old:", 2500)
    server.set(b"older")
    assert b"1 of 2501" in on_terminal("-s", server.address, "keys", stream="stderr")
    progress = on_terminal("-s", server.address, "delete", "--prefix", "old:", stream="stderr")
    assert b"deleting on" in progress and progress.endswith(b"\r\x1b[K")
    assert memlease("-s", server.address, "keys").stdout == b"older\n"


def test_a_hold_off_refuses_fills(start, memlease):
    server = start()
    memlease("-s", server.address, "delete", "k", "--hold-off", "600", code=1)
    assert server.ask(b"add k 0 0 1\r\nv\r\n") == b"NOT_STORED\r\n"


def test_stats_go_on_past_a_dead_server(start, memlease, free_port, kind):
    server = start("-m", "32", kind=kind)
    dead = f"127.0.0.1:{free_port()}"
    done = memlease("-s", dead, "-s", server.address, "stats", "--json", code=3)
    assert f"{dead}: cannot connect".encode() in done.stderr
    [record] = records(done)
    assert (record["server"], record["stats"]["pid"]) == (server.address, server.process.pid)
    lines = memlease("-s", server.address, "stats", "settings").stdout.splitlines()
    assert [b"maxbytes", b"33554432"] in [line.split() for line in lines]
    assert b'no stats "none"' in memlease("-s", server.address, "stats", "none", code=3).stderr


def test_a_hung_server_times_out(start, memlease):
    server = start()
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)
    done = memlease("-s", server.address, "--timeout", "50", "get", "k", code=3)
    assert b"no answer in 50 ms" in done.stderr


def test_the_example_pool_file(start, memlease, tmp_path):
    servers = {port: start() for port in (11211, 11212, 11219, 11221, 11222, 11229, 11231)}
    file = example_config("pools.toml", tmp_path, {old: new.port for old, new in servers.items()})
    pools = ("--config", file, "--timeout", "30000")

    def holders(key):
        return [port for port, server in servers.items() if server.get(key)]

    for key in ("plain", "hot:1", "archive:1"):
        memlease(*pools, "set", key, "v")
        assert memlease(*pools, "get", key).stdout == b"v"
    assert [port // 10 for port in holders(b"plain")] == [1121, 1122]
    assert holders(b"hot:1")[:2] == [11211, 11212]
    assert holders(b"archive:1") == [11231]
    assert memlease(*pools, "--cluster", "west", "keys", "hot:").stdout == b"hot:1\n"

    servers[11229].set(b"plain")
    assert records(memlease(*pools, "--json", "delete", "plain"))[0]["deleted"] == 3
    memlease(*pools, "delete", "--prefix", "archive:")
    assert holders(b"plain") == holders(b"archive:1") == []

    servers.pop(11211).kill()
    assert memlease(*pools, "get", "hot:1").stdout == b"v"
    memlease(*pools, "delete", "hot:1", code=3)
    assert holders(b"hot:1") == []


def test_a_key_is_found_and_deleted_wherever_a_client_put_it(start, memlease):
    servers = [start() for _ in range(3)]
    pool = ("-s", ",".join(server.address for server in servers))
    for server in servers:
        server.set(b"k")
        assert records(memlease(*pool, "--json", "get", "k"))[0]["server"] == server.address
        memlease(*pool, "delete", "k")
        memlease(*pool, "get", "k", code=1)

    for server in servers:
        server.set(b"k", b"old")
    memlease(*pool, "set", "k", "new")
    assert [value for server in servers if (value := server.get(b"k"))] == [b"new"]
    servers[0].kill()
    memlease(*pool, "get", "absent", code=3)


def test_sweep_deletes_the_copies_that_are_out_of_place(start, memlease, tmp_path):
    servers = [start(), start()]
    for server in servers:
        server.fill(b"k", 50)
    pool = f"[clusters.main]\nservers = {[server.address for server in servers]}\n"
    file = tmp_path / "pools.toml"
    file.write_text(pool)
    assert b"placement" in memlease("-c", file, "sweep", code=2).stderr
    file.write_text("placement = 'ketama'\n" + pool)
    assert memlease("-c", file, "sweep").stdout == b"deleted 50 stray keys\n"
    assert len(set(memlease("-c", file, "keys").stdout.split())) == 50


def test_tls_with_a_password(start, memlease, tmp_path):
    pem, users, password = tmp_path / "server.pem", tmp_path / "users", tmp_path / "password"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=cache",
                    "-keyout", pem, "-out", pem], check=True, capture_output=True)
    users.write_text("app:secret\n")
    password.write_text("secret\n")
    server = start("-Y", users, "-Z", "-o", f"ssl_chain_cert={pem},ssl_key={pem}")
    login = ("-s", server.address, "--user", "app", "--tls-name", "cache")

    memlease(*login, "--tls-ca", pem, "--password-file", password, "set", "k", "v")
    secret = {"MEMLEASE_PASSWORD": "secret"}
    assert memlease(*login, "--tls-ca", pem, "get", "k", env=secret).stdout == b"v"
    assert b"certificate" in memlease(*login, "get", "k", env=secret, code=3).stderr


@pytest.mark.parametrize("words, complaint", [
    ([], b"Subcommands"),
    (["fetch"], b"fetch"),
    (["get"], b"key is required"),
    (["get", "a\r\nflush_all"], b"bad key"),
    (["stats", "a\r\nflush_all"], b"one word"),
    (["stats", "reset"], b"not a group"),
    (["top", "-i", "nan"], b"not a number"),
    (["delete", "--prefix", ""], b"bad key"),
    (["set", "k", "v", "--ttl", "-1"], b"--ttl"),
    (["get", "k", "-s", "host:port"], b"bad address"),
    (["get", "k", "--cluster", "east"], b"no cluster"),
    (["invalidate", "--config", "pools.toml"], b"excludes --server"),
    (["get", "k", "--user", "app"], b"password"),
])
def test_bad_usage_is_explained_before_anything_is_sent(memlease, free_port, words, complaint):
    done = memlease("-s", f"127.0.0.1:{free_port()}", *words, code=2)
    assert complaint in done.stderr
