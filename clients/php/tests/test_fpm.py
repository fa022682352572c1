"""Real sites under PHP-FPM, on three servers and a gutter, beside the frameworks' own back ends."""

import concurrent.futures
import itertools
import json
import re
import threading
import time

import pytest

from php_support import EXTENSION, PHP, fastcgi, run
from tool_support import wait_for

READERS = 8


@pytest.fixture
def fpm(spawn, free_port, tmp_path):
    """Starts PHP-FPM, and returns a function that makes a request."""
    started = []

    def start(workers):
        port = free_port()
        (tmp_path / "fpm.conf").write_text(
            f"[global]\nerror_log = {tmp_path}/fpm.log\n[site]\nlisten = 127.0.0.1:{port}\n"
            f"pm = static\npm.max_children = {workers}\n")
        series = run("php", "-r", "echo PHP_MAJOR_VERSION, '.', PHP_MINOR_VERSION;")
        started.append(spawn([f"/usr/sbin/php-fpm{series}", *EXTENSION, "--nodaemonize",
                              "--allow-to-run-as-root", "-y", tmp_path / "fpm.conf"], port))
        return lambda script, query="", folder="": fastcgi(
            port, SCRIPT_FILENAME=PHP / "tests/site" / script, QUERY_STRING=query,
            DOCUMENT_ROOT=folder)

    yield start
    for master in started:
        master.process.terminate()
        assert master.process.wait(60) == 0
    assert "exited on signal" not in (tmp_path / "fpm.log").read_text()


class Shop:
    """The site of site/shop.php, with servers of its own. `back_end` is its one setting."""

    def __init__(self, request, start, folder, framework, back_end):
        self.servers = [start() for _ in range(3)]
        self.request = lambda query="": request("shop.php", query, folder)
        self.folder = folder
        folder.mkdir()
        (folder / "version").write_text("1")
        gutter = start("--gutter").address
        if framework == "symfony":
            hosts = "&".join(f"host[{server.address}]" for server in self.servers)
            dsn = f"memcached:?{hosts}&gutter[{gutter}]&timeout_ms=30000"
            (folder / "cache.yaml").write_text(json.dumps({"framework": {"cache": {
                "app": f"cache.adapter.{back_end}", "default_memcached_provider": dsn}}}))
        else:
            servers = [{"host": "127.0.0.1", "port": server.port, "weight": 100}
                       for server in self.servers]
            (folder / "cache.json").write_text(json.dumps({"default": back_end, "stores": {
                "memcached": {"driver": "memcached", "servers": servers, "gutter": [gutter],
                              "timeout_ms": 30000}}}))
        assert self.request() == ("1", "")

    def take_reads(self):
        """When each read of the database began and ended."""
        log = self.folder / "reads"
        reads = [tuple(map(int, line.split())) for line in log.read_text().splitlines()]
        log.write_text("")
        return reads

    def hot_key_under_writes(self):
        """Returns the pages served, those that were stale, and the most database reads at once."""
        written, done = 1, threading.Event()

        def read():
            staleness = []
            while not done.is_set():
                staleness.append(written > int(self.request()[0]))
            return staleness

        with concurrent.futures.ThreadPoolExecutor(READERS) as threads:
            readers = [threads.submit(read) for _ in range(READERS)]
            try:
                for version in range(2, 100):
                    assert self.request(f"write={version}")[0] == ""
                    written = version
                    time.sleep(0.06 if version % 3 == 0 else 0.01)
            finally:
                done.set()
        pages = [stale for reader in readers for stale in reader.result()]
        steps = sorted(step for began, ended in self.take_reads()
                       for step in ((began, 1), (ended, -1)))
        return len(pages), sum(pages), max(itertools.accumulate(change for _, change in steps))

    def database_reads_after_a_kill(self):
        def browse(rounds):
            with concurrent.futures.ThreadPoolExecutor(READERS) as threads:
                queries = [f"page={page}" for page in range(5)] * rounds
                assert {body for body, _ in threads.map(self.request, queries)} == {"20"}

        browse(2)
        self.take_reads()
        self.servers[0].kill()
        browse(40)
        return len(self.take_reads())


@pytest.fixture(params=["symfony", "laravel"])
def shop(request, fpm, start, tmp_path):
    ask = fpm(workers=READERS + 1)
    return lambda back_end: Shop(ask, start, tmp_path / back_end, request.param, back_end)


def test_a_hot_key_under_writes_is_never_stale_and_draws_no_herd(shop):
    ours, stock = (shop(name).hot_key_under_writes() for name in ("memlease", "memcached"))
    print(f"pages, stale pages and most reads at once: {ours}; with the stock back end {stock}")
    pages, stale, at_once = ours
    assert pages > 100 and stale == 0 and at_once <= 2


def test_the_gutter_spares_the_database_when_a_server_is_killed(shop):
    ours, stock = (shop(name).database_reads_after_a_kill() for name in ("memlease", "memcached"))
    print(f"database reads: {ours}; with the stock back end {stock}")
    assert 0 < ours < stock / 10


def stat(server, name):
    return int(re.search(rf"STAT {name} (\d+)", server.ask(b"stats\r\n", b"END\r\n").decode())[1])


def test_a_worker_keeps_its_connection_from_request_to_request(fpm, start):
    request, server = fpm(workers=1), start()
    request("plain.php", f"server={server.address}")
    before = stat(server, "total_connections")
    assert len({request("plain.php", f"server={server.address}") for _ in range(20)}) == 1
    assert stat(server, "total_connections") == before + 1


@pytest.mark.parametrize("death, logged", [("exit", ""), ("exception", "RuntimeException"),
                                           ("memory", "memory size"), ("time", "execution time")])
def test_a_request_that_dies_gives_its_leases_back(fpm, start, death, logged):
    request, server = fpm(workers=1), start("--lease-timeout", 1000)
    body, errors = request("plain.php", f"server={server.address}&death={death}")
    assert body == "" and logged in errors
    wait_for(lambda: stat(server, "curr_leases") == 0)
    assert stat(server, "lease_grants") == 4 and stat(server, "curr_items") == 0
    assert request("plain.php", f"server={server.address}")[0].isdigit()
    assert server.get(b"c") == b"loaded"


def test_a_worker_delivers_the_deletes_that_it_owes_between_requests(fpm, start, spawn, tmp_path):
    shop = Shop(fpm(workers=1), start, tmp_path / "shop", "laravel", "memlease")
    (home,) = [server for server in shop.servers if server.get(b"shop:hot")]
    home.kill()
    assert "memlease: " in shop.request("write=2")[1]
    assert shop.request()[0] == "2"
    again = spawn(home.process.args, home.port)
    wait_for(lambda: stat(again, "delete_misses") == 1)
