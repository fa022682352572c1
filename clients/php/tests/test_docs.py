"""The code of the manual's pages, run as it is printed but for the servers' addresses."""

import re

import pytest

from php_support import EXTENSION, PHP, ROOT, run

SETTING = f"""<?php
require '{PHP}/tests/support/autoload.php';
set_error_handler(fn ($level, $message) => error_reporting() & $level ? exit($message) : true);
$db = new class {{
    public array $names = [7 => 'old', 8 => 'other'];
    public int $reads = 0;
    function readName($id) {{ return $this->readNames([$id])[0]; }}
    function readNames($ids) {{
        ++$this->reads;
        return array_map(fn ($id) => $this->names[$id], $ids);
    }}
    function writeName($id, $name) {{ $this->names[$id] = $name; }}
}};
"""


@pytest.fixture
def servers(start):
    return {"cache1": start(), "cache2": start(), "gutter1": start("--gutter")}


@pytest.fixture
def blocks(servers):
    def of(page):
        text = (ROOT / "docs" / page).read_text()
        for name, server in servers.items():
            text = text.replace(f"{name}:11211", server.address).replace(
                f"'{name}', 'port' => 11211", f"'127.0.0.1', 'port' => {server.port}")
        return re.findall(r"^```\w+\n(.*?)^```", text, re.MULTILINE | re.DOTALL)

    return of


@pytest.fixture
def php(tmp_path, servers):
    def output_of(*code, env=None):
        (tmp_path / "page.php").write_text(SETTING + "\n".join(code))
        printed = run("php", *EXTENSION, tmp_path / "page.php", env=env)
        stats = servers["gutter1"].ask(b"stats\r\n", b"END\r\n")
        assert b"delete_misses 0" not in stats, "invalidations reach the gutter"
        return printed

    return output_of


def test_php(blocks, php):
    first, batch, two_steps, psr = blocks("php.md")
    assert php(first, "echo $name, ' ';", batch, "echo implode(' ', $names), ' ';",
               two_steps, two_steps, "echo $report[1], ' ';",
               psr, "echo $name, ' ', $db->reads;") == "old new other other new 4"


def test_symfony(blocks, php, tmp_path):
    bundles, settings, use, by_hand = blocks("symfony.md")
    (tmp_path / "bundles.php").write_text("<?php " + bundles)
    (tmp_path / "cache.yaml").write_text(settings)
    boot = """$kernel = new Memlease\\Tests\\SymfonyKernel(__DIR__);
              $cache = $kernel->getContainer()->get('cache.app');"""
    show = "echo $name, ' ';"
    assert php(boot, use, show, use, show, by_hand, "$cache = $tagged;", use, show,
               "echo $db->reads;") == "old new new 3"


def test_laravel(blocks, php, tmp_path):
    variable, settings, use = blocks("laravel.md")
    (tmp_path / "cache.php").write_text("<?php " + settings)
    boot = "Memlease\\Tests\\LaravelApplication::boot(require __DIR__ . '/cache.php');"
    after = "echo $name, ' ', Cache::remember('user:7:name', 1, fn () => $db->readName(7));"
    assert php(boot, use, after, env=dict([variable.strip().split("=")])) == "old new"
