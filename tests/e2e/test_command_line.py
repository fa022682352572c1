"""Flags, the config file, and life as a process."""

import os
import pathlib
import pwd
import resource
import signal
import socket
import time

import pytest

from servers import (IS_ROOT, MB, MEMLEASED, PATIENCE, SANITIZED, Daemon, await_stat, output_of,
                     refusal)
from tool_support import wait_for
from wire import Op, packet


def settings_of(daemon):
    return daemon.connect().stats("settings")


@pytest.mark.parametrize("flags, expected", [
    ([], {"maxbytes": 64 * MB, "maxconns": 1024, "item_size_max": MB, "udpport": 0}),
    (["-m", "200m"], {"maxbytes": 200 * MB}),
    (["-m", "2g"], {"maxbytes": 2048 * MB}),
    (["-m128", "-c10", "-t3"], {"maxbytes": 128 * MB, "maxconns": 10, "num_threads": 3}),
    (["-m 8192", "-I 5m"], {"maxbytes": 8192 * MB, "item_size_max": 5 * MB}),
    (["--memory-limit=32", "--max-item-size", "1k"], {"maxbytes": 32 * MB, "item_size_max": 1024}),
    (["--extended=modern,track_sizes", "-o", "idle_timeout=9"],
     {"track_sizes": "yes", "idle_timeout": 9}),
    (["-CMr", "-vv", "-b", "7"],
     {"cas_enabled": "no", "evictions": "off", "verbosity": 2, "tcp_backlog": 7}),
    (["-k", "-m", "2"], {"lock_memory": "yes"}),
    (["--lease-timeout", "0.5", "--max-fills", "1"], {"lease_timeout": "0.5", "max_fills": 1}),
], ids=lambda value: " ".join(value) if isinstance(value, list) else "")
def test_flags_as_people_write_them(start, flags, expected):
    assert settings_of(start(*flags)).items() >= expected.items()


def test_tuning_flags_are_accepted_with_one_log_line(start):
    daemon = start("-f", "1.25", "-n", "48", "-L", "-R", "20",
                   "-o", "hashpower=20,slab_automove=1,lru_maintainer,no_lru_crawler")
    daemon.await_log("no effect")
    (line,) = [line for line in daemon.log().splitlines() if "no effect" in line]
    assert all(name in line for name in ("-f", "-n", "-L", "-R", "hashpower", "no_lru_crawler"))


@pytest.mark.parametrize("flags, warning, expected", [
    (["-I", "2m", ">>", "/var/log/cache.log", "2>&1"], "'>>' '/var/log/cache.log' '2>&1'",
     {"item_size_max": 2 * MB}),
    (["", "-c", "5"], "not flags: ''", {"maxconns": 5}),
    (["--auto-lease", ">>", "log"], "'>>' 'log'", {"auto_lease": "yes"}),
    (["-m", "409.6"], "-m 409.6 is taken as 409 MB", {"maxbytes": 409 * MB}),
    (["-I 1.5m"], "-I 1.5m is taken as 1572864 bytes", {"item_size_max": 3 * MB // 2}),
], ids=["redirection", "empty", "after auto-lease", "-m", "-I"])
def test_what_memcached_starts_with_gets_a_warning(start, flags, warning, expected):
    daemon = start(*flags)
    daemon.await_log(warning)
    assert "warning" in daemon.log() and settings_of(daemon).items() >= expected.items()


@pytest.mark.parametrize("again", ["127.0.0.1", "localhost", "127.0.0.1:{}"])
def test_an_address_given_twice_is_bound_once(start, free_port, again):
    port = free_port()
    daemon = start("-p", port, "-U", port, "-l", again.format(port))
    assert daemon.ports() == daemon.ports("UDP INET") == [port]
    daemon.connect().set("k")


def test_an_address_given_twice_on_other_terms_is_refused(authority, free_port):
    assert "in use" in refusal(*authority.server_flags(), "-p", free_port(),
                               "-l", "notls:127.0.0.1,127.0.0.1")


@pytest.mark.parametrize("flags, cause", [
    ("--no-such-flag", "--no-such-flag"), ("stray -y", "-y"), ("-m", "--memory-limit"),
    ("-m lots", "lots"), ("-m 0", "-m"), ("-m 99999999999999999999", "-m"), ("-t 0", "-t"),
    ("-p 70000", "70000"), ("-c many", "many"), ("-I 1023", "-I"), ("-m 8 -I 5m", "half of -m"),
    ("-B morse", "morse"), ("-a 999", "999"), ("-l 127.0.0.1:port", "127.0.0.1:port"),
    ("-o nonsense", "nonsense"), ("-o idle_timeout=soon", "soon"),
    ("-o ext_path=/data:1G", "ext_path"), ("-o proxy_config=routes.lua", "proxy_config"),
    ("-Z", "ssl_chain_cert"), ("-Z -o ssl_chain_cert=missing.pem", "missing.pem"),
    ("-l mtls:127.0.0.1", "-Z"), ("-Y missing", "missing"), ("-Y missing -U -1", "UDP"),
    ("-S -U -1", "UDP"), ("-S -B ascii", "-S"), ("--config missing.conf", "missing.conf"),
    ("--config .", "directory"), ("-s missing/socket", "missing/socket"),
    ("--lease-timeout 0", "--lease-timeout"), ("--lease-timeout nan", "--lease-timeout"),
    ("--gutter-ttl 5", "--gutter"), ("--metrics 9150", "9150"), ("-e missing/file", "missing"),
])
def test_a_bad_flag_gives_one_line_that_names_it(folder, flags, cause):
    assert cause in refusal("-p", "-1", *flags.split(), cwd=folder)


@pytest.mark.parametrize("flags", [["-p", "{}"], ["-d", "-p", "{}"],
                                   ["-p", "-1", "--metrics", "127.0.0.1:{}"]], ids=" ".join)
def test_a_taken_port_gives_one_line_and_leaves_its_owner_alone(start, folder, flags):
    owner = start("-P", folder / "pid")
    line = refusal("-P", folder / "pid", *(flag.format(owner.port) for flag in flags))
    assert str(owner.port) in line and "in use" in line
    assert int((folder / "pid").read_text()) == owner.process.pid


def test_help_names_the_features_that_test_harnesses_look_for():
    text = output_of(MEMLEASED, "-h")
    assert all(word in text for word in ("unix-socket", "enable-ssl", "sasl"))
    assert not any(word in text for word in ("ext_path", "proxy_config", "no_drop_privileges"))
    assert output_of(MEMLEASED, "-V").startswith("memleased ")


def test_debians_config_file_is_read_as_it_is(launch, folder):
    daemon = launch(MEMLEASED, "--config", "/etc/memcached.conf", "-p", "-1", "-P", folder / "pid")
    client = daemon.connect()
    assert client.stats()["pid"] == daemon.process.pid, "its -d is dropped"
    assert client.stats("settings").items() >= {"maxbytes": 64 * MB, "inter": "127.0.0.1"}.items()
    assert int(daemon.status("Uid")) == (pwd.getpwnam("memcache").pw_uid if IS_ROOT
                                         else os.getuid())


def test_a_config_file_as_editors_leave_it(start, folder):
    (folder / "conf").write_bytes(
        b"\xef\xbb\xbf# A comment.\r\n-m\t128  # More.\r\n\r\n  -c 50\r\n-o idle_timeout=5\r\n"
        b"--auto-lease\r\n-D \\#\r\n-e '" + bytes(folder) + b"/a b'\r\n-I 2m")
    assert settings_of(start("-c", 60, "--config", folder / "conf")).items() >= {
        "maxbytes": 128 * MB, "maxconns": 60, "idle_timeout": 5, "auto_lease": "yes",
        "stat_key_prefix": "#", "memory_file": f"{folder}/a b", "item_size_max": 2 * MB}.items()


def test_a_bad_config_line_is_named_by_its_number(folder):
    (folder / "conf").write_text("-m 64\n\nPORT=11211\n")
    assert "conf line 3" in refusal("-p", "-1", "--config", folder / "conf")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_a_signal_ends_it_cleanly_whatever_clients_are_doing(daemon, client, how):
    client.set("large", "x" * 500_000)
    client.grant("k")
    daemon.connect().send("get large\r\n" * 100)
    daemon.connect().send("set half 0 0 500000\r\n" + "x" * 250_000)
    daemon.connect().ask("watch")
    daemon.connect().send("lease-wait 9000 k\r\n")
    await_stat(client, "curr_lease_waiters", 1)
    daemon.stop(how)
    assert client.rest() == ""


def test_sighup_does_not_end_it(daemon, client):
    client.set("k")
    daemon.process.send_signal(signal.SIGHUP)
    assert daemon.connect().get("k") == "v"


def test_it_can_start_again_at_once_on_the_same_port(start, free_port):
    port = free_port()
    for _ in range(2):
        daemon = start("-p", port)
        daemon.connect(port).set("k")
        daemon.stop()


def test_it_runs_with_its_standard_streams_closed(start):
    daemon = start("-vv", preexec_fn=lambda: os.closerange(0, 3))
    for _ in range(3):
        daemon.connect().set("k")
    assert [os.readlink(f"/proc/{daemon.process.pid}/fd/{i}") for i in range(3)] == [
        "/dev/null"] * 3


def test_the_background_daemon_is_ready_when_its_parent_exits(folder):
    pid_file = folder / "pid"
    parent = Daemon([MEMLEASED, "-d", "-P", pid_file, "-p", "-1"], folder / "server")
    parent.await_exit()
    pid = int(pid_file.read_text())
    try:
        assert parent.connect().stats()["pid"] == pid == os.getsid(pid)
        assert os.readlink(f"/proc/{pid}/fd/2") == "/dev/null"
    finally:
        os.kill(pid, signal.SIGTERM)
        parent.finish(checked=False)
    wait_for(lambda: not pid_file.exists())


@pytest.mark.parametrize("flags, uid", [(["-u", "nobody"], 65534), (["-u 11211"], 11211)])
def test_root_becomes_the_user_and_anyone_else_stays(start, flags, uid):
    daemon = start(*flags)
    daemon.connect().set("k")
    assert int(daemon.status("Uid")) == (uid if IS_ROOT else os.getuid())
    assert int(daemon.status("Gid")) == (uid if IS_ROOT else os.getgid())


@pytest.mark.skipif(not IS_ROOT, reason="-u is ignored unless run as root")
def test_an_unknown_user_is_refused():
    assert "no-such-user" in refusal("-p", "-1", "-u", "no-such-user")


def test_it_tells_the_service_manager(start, folder):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(folder / "notify"))
        manager.settimeout(PATIENCE)
        daemon = start(env={"NOTIFY_SOCKET": str(folder / "notify")})
        assert manager.recv(100) == b"READY=1"
        daemon.stop()
        assert manager.recv(100) == b"STOPPING=1"


def test_it_raises_its_descriptor_limit_to_fit_the_connections(start):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    daemon = start("-c", 200,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (50, hard)))
    assert [daemon.connect().ask("mn") for _ in range(200)] == ["MN"] * 200


def test_protocol_flag_shuts_out_the_other_protocol(start):
    text, binary = start("-B", "ascii").connect(), start("-B", "binary").connect()
    text.send(packet(Op.VERSION) + b"\r\n")
    assert text.line() == "ERROR"
    assert binary.call(Op.VERSION).value == "1.6.45"
    binary.send("version" + " " * 24 + "\r\n")
    assert binary.rest() == ""


def test_without_evictions_a_full_cache_refuses_writes(start):
    client = start("-M", "-m", 4).connect()
    replies = [client.store(f"k{i}", "x" * 10_000) for i in range(600)]
    assert set(replies) == {"STORED", "SERVER_ERROR out of memory storing object"}
    assert client.count_present("k", 600) == replies.count("STORED") > 300
    assert client.ask("flush_all") == "OK"
    client.set("again", "x" * 10_000)


def test_a_larger_item_size_is_honoured(start):
    client = start("-I", "16m").connect()
    data = "".join(map(str, range(2_000_000)))
    client.set("k", data)
    assert client.get("k") == data
    assert "too large" in client.store("k", "x" * 16 * MB)


def test_idle_timeout_closes_only_the_idle(start):
    daemon = start("-o", "idle_timeout=2", "-I", "8m")
    idle, busy, waiting = daemon.connect(), daemon.connect(), daemon.connect()
    downloading = daemon.connect(receive_buffer=16384)
    busy.grant("k")
    busy.set("large", "x" * 7 * MB)
    waiting.send("lease-wait 2500 k\r\n")
    downloading.send("get large\r\n")
    assert downloading.line() == f"VALUE large 0 {7 * MB}"
    for _ in range(14):
        time.sleep(0.2)
        assert busy.ask("mn") == "MN"
        downloading.take(MB // 2)
    assert downloading.through("END\r\n") == "\r\nEND\r\n"
    assert waiting.values() == [("k", 1, "")]
    assert idle.rest() == ""
    assert busy.stats()["idle_kicks"] == 1


@pytest.mark.skipif(SANITIZED, reason="a bound on time")
def test_an_idle_daemon_sleeps(daemon, client):
    def wake_ups():
        statuses = pathlib.Path(f"/proc/{daemon.process.pid}/task").glob("*/status")
        return sum(int(line.split()[1]) for status in statuses
                   for line in status.read_text().splitlines() if line.startswith("voluntary"))

    client.fill("k", 1000, ttl=1000)
    began, before, cpu_before = time.monotonic(), wake_ups(), daemon.cpu_seconds()
    time.sleep(1)
    assert wake_ups() - before < 10 * (time.monotonic() - began)
    assert daemon.cpu_seconds() - cpu_before < 0.05
