"""The C++ example of leases."""

import subprocess

from tool_support import program


def test_twenty_reads_cost_one_database_read_for_each_write(start):
    output = subprocess.check_output([program("look_aside"), start().address], text=True)
    assert output.splitlines() == ["name: first, database reads so far: 1",
                                   "name: second, database reads so far: 2"]
