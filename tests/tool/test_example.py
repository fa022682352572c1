"""The examples of leases, in each language."""

import pathlib
import subprocess
import sys

import pytest

from tool_support import program

EXAMPLES = pathlib.Path(__file__).resolve().parents[2] / "examples"


@pytest.mark.parametrize("command", [[program("look_aside")],
                                     [sys.executable, EXAMPLES / "python/look_aside.py"],
                                     ["php", EXAMPLES / "php/look_aside.php"]],
                         ids=["cpp", "python", "php"])
def test_twenty_reads_cost_one_database_read_for_each_write(start, command):
    output = subprocess.check_output([*command, start().address], text=True)
    assert output.splitlines() == ["name: first, database reads so far: 1",
                                   "name: second, database reads so far: 2"]
