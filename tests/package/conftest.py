import contextlib
import os
import subprocess

import pytest

from tool_support import wait_for


@pytest.fixture
def serve(tmp_path):
    """Runs a command that starts memleased, outside the checkout, and returns its port."""
    with contextlib.ExitStack() as stack:
        def start(*command, env=None):
            ports = tmp_path / "ports"
            ports.unlink(missing_ok=True)
            daemon = stack.enter_context(subprocess.Popen(
                [*command, "-l", "127.0.0.1", "-p", "-1"], cwd=tmp_path,
                env={**os.environ, "MEMCACHED_PORT_FILENAME": str(ports), **(env or {})}))
            stack.callback(daemon.terminate)
            wait_for(lambda: ports.exists() or daemon.poll() is not None)
            return int(ports.read_text().split()[-1])

        yield start
