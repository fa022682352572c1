"""The live view, in a real terminal."""

import json
import re
import shlex
import subprocess

import pytest

from tool_support import program, wait_for


class Terminal:
    """A tmux server of its own, with one window."""

    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *words):
        return subprocess.check_output(["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *words],
                                       encoding="utf-8")

    def run_top(self, *servers, locale="C.UTF-8"):
        addresses = ",".join(server.address for server in servers)
        top = shlex.join([str(program("memlease")), "top", "-i", "0.1", "-s", addresses])
        script = f"echo before; LC_ALL={locale} {top}; echo exit $?; exec sleep 300"
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def expect(self, pattern, meanwhile=lambda: None):
        """Returns the first screen that matches."""

        def matching_screen():
            meanwhile()
            screen = self.screen()
            return re.search(pattern, screen) and screen

        return wait_for(matching_screen, explain=self.screen)


@pytest.fixture
def terminal(tmp_path):
    terminal = Terminal(tmp_path / "tmux")
    yield terminal
    terminal.tmux("kill-server")


def read_often(server, *keys):
    server.ask((b"get %s\r\n" % b" ".join(keys * 100)) * 5 + b"mn\r\n", until=b"MN\r\n")


def test_shows_traffic_leases_and_hot_keys_then_restores_the_terminal(start, terminal):
    server = start()
    server.set(b"small\x1b[2J")
    server.set(b"large", b"x" * 1000)
    server.ask(b"lease-get missing\r\n", until=b"END\r\n")
    terminal.run_top(server)
    terminal.expect(r"open leases +1 ")

    def traffic():
        read_often(server, b"small\x1b[2J", b"small\x1b[2J", b"small\x1b[2J", b"large")

    terminal.expect(r"requests/s +[1-9]\S* .*[▁-█]", traffic)
    terminal.expect(r"hit rate +100\.0%", traffic)
    terminal.expect(r"HOT KEYS by reads.*\n.* small\\x1b\[2J\n.* large\n", traffic)
    terminal.tmux("send-keys", "b")
    terminal.expect(r"HOT KEYS by bytes.*\n.* large\n", traffic)
    terminal.tmux("send-keys", "q")
    assert terminal.expect("exit 0").split() == ["before", "exit", "0"]


def test_shows_what_stock_memcached_has_in_plain_ascii(start, terminal):
    server = start("-m", "32", kind="memcached")
    server.set(b"hit")
    terminal.run_top(server, locale="C")
    screen = terminal.expect(r"hit rate +50\.0% .*-", lambda: read_often(server, b"hit", b"miss"))
    assert "of 32.0 MiB" in screen and re.search(server.address + " +memcached", screen)
    assert screen.isascii() and "leases" not in screen and "HOT KEYS" not in screen


def test_follows_a_dying_server_and_a_resized_window(start, terminal):
    cache, gutter = start(), start("--gutter")
    terminal.run_top(cache, gutter)
    terminal.expect(gutter.address + " +gutter")
    cache.kill()
    terminal.expect(rf"(?s)2 servers \(1 down\).*{cache.address}: cannot connect")
    terminal.tmux("resize-window", "-x", "12", "-y", "3")
    terminal.expect(r"^memlease top\n\nrequests/s\n$")
    terminal.tmux("resize-window", "-x", "120", "-y", "40")
    terminal.expect(r"(?s)memory .{100}.*HOT KEYS")


def test_prints_frames_to_a_pipe(start, memlease):
    first, second = start(), start(kind="memcached")
    first.fill(b"k", 3)
    second.fill(b"k", 4)
    top = ("top", "-s", first.address, "-s", second.address, "-i", "0.05", "-n", "2")
    frames = [json.loads(line) for line in memlease(*top, "--json").stdout.splitlines()]
    assert [(each["items"], each["requests_per_second"]) for each in frames] == [(7, 0), (7, 0)]
    assert [server["kind"] for server in frames[0]["servers"]] == ["memleased", "memcached"]
    text = memlease(*top).stdout
    assert text.count(b"2 servers, 7 items") == 2 and b"\x1b" not in text


def test_fails_at_once_if_no_server_answers(memlease, free_port):
    assert b"cannot connect" in memlease("top", "-s", f"127.0.0.1:{free_port()}", code=3).stderr
