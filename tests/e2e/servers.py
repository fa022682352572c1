"""Starts and watches real servers. memleased is in the folder that MEMLEASE_BIN names."""

import contextlib
import mmap
import os
import pathlib
import re
import signal
import socket
import subprocess
import time

from tool_support import program, wait_for
from wire import Connection

MB = 1 << 20
PATIENCE = 30  # Seconds after which anything counts as stuck.
# A sanitizer's memory and slowness are not the product's, so no bound on them is checked.
SANITIZED = os.environ.get("MEMLEASE_SANITIZED") == "1"
MEMCACHED = os.environ.get("MEMLEASE_TEST_MEMCACHED", "memcached")
MEMLEASED = program("memleased")
IS_ROOT = os.geteuid() == 0


def run(*command, env=None, **options):
    return subprocess.run([str(word) for word in command], env={**os.environ, **(env or {})},
                          capture_output=True, text=True, timeout=4 * PATIENCE, **options)


def output_of(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def refusal(*flags, **options):
    """Runs a daemon that must not start, and returns the one line that says why."""
    done = run(MEMLEASED, *flags, **options)
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    assert re.fullmatch(r"memleased: .+\n", done.stderr)
    return done.stderr


def dial(address, family=socket.AF_INET, receive_buffer=None):
    stream = socket.socket(family)
    stream.settimeout(PATIENCE)
    if family != socket.AF_UNIX:
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if receive_buffer:
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
    try:
        stream.connect(address)
    except OSError:
        stream.close()
        raise
    return stream


class Daemon:
    """A server that takes memcached's flags. It is ready once it has written its port file."""

    def __init__(self, command, files, env=None, **options):
        self.log_file = files.with_suffix(".log")
        self.port_file = files.with_suffix(".ports")
        self.connections = []
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                env={**os.environ, "MEMCACHED_PORT_FILENAME": str(self.port_file), **(env or {})},
                **{"stdin": subprocess.DEVNULL, "stderr": log, **options})

    def await_start(self):
        wait_for(lambda: self.port_file.exists() or self.process.poll() is not None, self.log)
        assert self.port_file.exists(), self.log()

    def ports(self, kind="TCP INET"):
        found = re.findall(rf"^{kind}: (\d+)$", self.port_file.read_text(), re.MULTILINE)
        return [int(port) for port in found]

    @property
    def port(self):
        return self.ports()[0]

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    def connect(self, port=None, tls=None, session=None, **options):
        stream = dial(("127.0.0.1", port or self.port), **options)
        if tls:
            stream = tls.wrap_socket(stream, server_hostname="localhost", session=session)
        self.connections.append(Connection(stream))
        return self.connections[-1]

    def log(self):
        return self.log_file.read_text()

    def await_log(self, text):
        wait_for(lambda: text in self.log(), self.log)

    def _proc(self, name):
        return pathlib.Path(f"/proc/{self.process.pid}/{name}").read_text()

    def status(self, field):
        return re.search(rf"^{field}:\s+(\S+)", self._proc("status"), re.MULTILINE)[1]

    def memory(self):
        return int(self.status("VmRSS")) * 1024

    def peak_memory(self):
        return int(self.status("VmHWM")) * 1024

    def cpu_seconds(self):
        user, system = self._proc("stat").rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def await_exit(self, code=0):
        assert self.process.wait(PATIENCE) == code, self.log()

    def stop(self, how=signal.SIGTERM):
        """A sanitizer's report changes the exit code, and so fails the test."""
        self.process.send_signal(how)
        self.await_exit()

    def stop_and_sample_memory(self, memory_file):
        """Yields what the process and the file that it saves hold together, until it ends."""
        draft = memory_file.with_name(memory_file.name + ".saving")
        self.process.terminate()
        with contextlib.suppress(FileNotFoundError):
            while True:
                yield draft.stat().st_size + int(self._proc("statm").split()[1]) * mmap.PAGESIZE
                assert self.process.poll() in (None, 0), self.log()
                time.sleep(0.002)
        self.await_exit()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def finish(self, checked):
        """Stops it with its connections still open, unless the test has already seen it end."""
        try:
            if checked and self.process.returncode is None:
                self.thaw()
                self.stop()
        finally:
            self.kill()
            for connection in self.connections:
                connection.close()


def await_stat(client, name, value):
    wait_for(lambda: client.stats()[name] == value, lambda: f"{name} is {client.stats()[name]}")


def memory_bound(megabytes, idle_connections=0):
    """The most resident memory that the daemon may have with this -m."""
    return (megabytes * 1.05 + 16) * MB + 2048 * idle_connections
