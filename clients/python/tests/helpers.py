import os
import re
import signal

from tool_support import wait_for

PATIENCE = 30  # No healthy server is this slow, even on a loaded machine.


def stat(server, name):
    stats = server.ask(b"stats\r\n", until=b"END\r\n").decode()
    return int(re.search(rf"STAT {name} (\d+)", stats)[1])


def wait_for_waiters(server, count):
    wait_for(lambda: stat(server, "curr_lease_waiters") == count)


def freeze(server):
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)


def never(*_):
    raise AssertionError("the loader ran")
