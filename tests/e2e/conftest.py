import contextlib
import itertools
import pathlib
import socket
import tempfile

import pytest

from certificates import Authority
from servers import MEMCACHED, MEMLEASED, Daemon, output_of
from tool.conftest import free_port  # noqa: F401
from tool_support import AS_ROOT

LOOPBACK = ["-l", "127.0.0.1", "-p", "-1"]


@pytest.fixture
def folder():
    """Its path is short enough for a Unix socket, and a daemon that gave up root can use it."""
    with tempfile.TemporaryDirectory(prefix="memlease-") as name:
        pathlib.Path(name).chmod(0o777)
        yield pathlib.Path(name)


@pytest.fixture
def launch(folder):
    """Runs a server with just the given command. At the end, memleased must exit cleanly."""
    numbers = itertools.count()
    with contextlib.ExitStack() as stack:
        def run(*command, **options):
            daemon = Daemon(command, folder / f"server{next(numbers)}", **options)
            stack.callback(daemon.finish, checked=MEMLEASED in command)
            daemon.await_start()
            return daemon

        yield run


@pytest.fixture
def start(launch):
    return lambda *flags, **options: launch(MEMLEASED, *LOOPBACK, "-t", 2, *flags, **options)


@pytest.fixture
def start_memcached(launch):
    return lambda *flags: launch(MEMCACHED, *LOOPBACK, "-t", 1, *AS_ROOT, *flags)


@pytest.fixture
def daemon(start):
    return start()


@pytest.fixture
def client(daemon):
    return daemon.connect()


@pytest.fixture
def authority(folder):
    return Authority(folder)


@pytest.fixture
def auth_file(folder):
    path = folder / "logins"
    path.write_text("app:open-sesame\nother:two words:and a colon\n")
    return path


@pytest.fixture
def sasl_daemon(start, folder):
    """Runs with -S, and a Cyrus database that holds the first login of auth_file."""
    database = folder / "sasldb"
    output_of("/usr/sbin/saslpasswd2", "-a", "memcached", "-c", "-p", "-f", database,
              "-u", socket.gethostname(), "app", input="open-sesame")
    (folder / "memcached.conf").write_text(f"mech_list: plain cram-md5\nsasldb_path: {database}\n")
    return start("-S", "-vv", env={"SASL_CONF_PATH": str(folder)})
