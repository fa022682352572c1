"""--metrics, as Prometheus and its tools see it."""

import json
import subprocess
import urllib.error
import urllib.request

import pytest

from servers import MB, PATIENCE, output_of
from tool_support import wait_for

# The series that the Prometheus memcached exporter makes of these stats.
EXPORTER_SERIES = {
    "accepting_connections": "accepting_conns",
    "connections_listener_disabled_total": "listen_disabled_num",
    "connections_rejected_total": "rejected_connections",
    "connections_total": "total_connections",
    "connections_yielded_total": "conn_yields",
    "current_bytes": "bytes",
    "current_connections": "curr_connections",
    "current_items": "curr_items",
    "item_no_memory_total": "store_no_memory",
    "item_too_large_total": "store_too_large",
    "items_evicted_total": "evictions",
    "items_reclaimed_total": "reclaimed",
    "items_total": "total_items",
    "limit_bytes": "limit_maxbytes",
    "malloced_bytes": "total_malloced",
    "max_connections": "max_connections",
    "read_bytes_total": "bytes_read",
    'commands_total{command="cas",status="badval"}': "cas_badval",
    'commands_total{command="flush",status="hit"}': "cmd_flush",
    **{f'commands_total{{command="{verb}",status="{status}"}}': f"{verb}_{plural}"
       for verb in ("get", "delete", "incr", "decr", "cas", "touch")
       for status, plural in (("hit", "hits"), ("miss", "misses"))},
}

# And of `stats items` and `stats slabs`.
EXPORTER_SLAB_SERIES = {
    "chunk_size_bytes": "1:chunk_size",
    "chunks_free": "1:free_chunks",
    "chunks_free_end": "1:free_chunks_end",
    "chunks_per_page": "1:chunks_per_page",
    "chunks_used": "1:used_chunks",
    "current_chunks": "1:total_chunks",
    "current_items": "items:1:number",
    "current_pages": "1:total_pages",
    "items_evicted_time_seconds": "items:1:evicted_time",
    "mem_requested_bytes": "items:1:mem_requested",
    **{f"{queue}_items": f"items:1:number_{queue}" for queue in ("hot", "warm", "cold")},
    **{f"items_{name}_total": f"items:1:{name}" for name in (
        "crawler_reclaimed", "evicted", "evicted_nonzero", "evicted_unfetched",
        "expired_unfetched", "outofmemory", "reclaimed", "tailrepairs")},
}

# What Munin's memcached_multi_ and Datadog's mcache check read in `stats items`.
MONITORED_ITEM_STATS = """
    age crawler_reclaimed direct_reclaims evicted evicted_nonzero evicted_time evicted_unfetched
    expired_unfetched lrutail_reflocked moves_to_cold moves_to_warm moves_within_lru number
    number_cold number_hot number_warm outofmemory reclaimed tailrepairs""".split()


def fetch(port, path):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{port}{path}", timeout=PATIENCE) as reply:
        return reply.read().decode()


def scrape(port):
    rows = (line.rsplit(" ", 1) for line in fetch(port, "/metrics").splitlines() if line[0] != "#")
    return {name: float(value) for name, value in rows}


@pytest.fixture
def port(free_port):
    return free_port()


@pytest.fixture
def client(start, port):
    """Of a daemon that has been put to some use."""
    client = start("--metrics", f"127.0.0.1:{port}").connect()
    client.fill("secret", 7, "1")
    client.read("get secret1 secret2 secret3 secret-absent")
    client.store("secret1", "2", verb="cas", tail=" 999999")
    client.store("secret2", "x" * MB)
    client.ask("incr secret3 1")
    client.grant("secret-leased")
    client.read("lease-wait 20 secret-leased")
    return client


def test_the_page_passes_promtool_with_every_feature_on(start, port, daemon, authority):
    start("--metrics", f"127.0.0.1:{port}", "--warm-from", daemon.address,
          *authority.server_flags(), "-o", "ssl_session_cache")
    page = fetch(port, "/metrics")
    assert "memlease_warm_active 1" in page and "memlease_tls_new_sessions_total 0" in page
    output_of("promtool", "check", "metrics", input=page)


def test_the_exporters_names_have_the_values_of_stats(client, port):
    stats, series = client.stats(), scrape(port)
    assert {name: series[f"memcached_{name}"] for name in EXPORTER_SERIES} == {
        name: stats[stat] for name, stat in EXPORTER_SERIES.items()}
    assert series['memcached_commands_total{command="set",status="hit"}'] == 7
    assert series['memcached_version{version="1.6.45"}'] == series["memcached_up"] == 1


def test_the_slab_series_have_the_values_of_the_slab_stats(client, port):
    stats, series = {**client.stats("items"), **client.stats("slabs")}, scrape(port)
    for name, stat in EXPORTER_SLAB_SERIES.items():
        assert series[f'memcached_slab_{name}{{slab="1"}}'] == stats[stat], name
    assert series['memcached_slab_commands_total{slab="1",command="get",status="hit"}'] == 3
    assert series['memcached_slab_commands_total{slab="1",command="set",status="hit"}'] == 7


def test_item_stats_tell_monitors_what_was_evicted(start):
    client = start("-m", 4, env={"MEMLEASE_DEBUG_CLOCK": "1"}).connect()
    client.fill("mortal", 100, "x" * 1000, ttl=10_000)
    client.fill("old", 2500, "x" * 1000)
    client.ask("debugtime 500")
    client.fill("new", 2500, "x" * 1000)
    items = {name.removeprefix("items:1:"): value for name, value in client.stats("items").items()}
    assert items.keys() >= set(MONITORED_ITEM_STATS)
    assert items["evicted"] > 100 >= items["evicted_nonzero"] > 0
    assert 500 <= items["evicted_time"] <= 500 + PATIENCE


def test_lease_figures_and_histograms(client, port):
    series = scrape(port)
    assert series["memlease_lease_grants_total"] == series["memlease_lease_waits_total"] == 1
    assert series["memlease_lease_wait_seconds_count"] == 1
    assert series["memlease_lease_wait_seconds_sum"] >= 0.02
    assert series["memlease_service_seconds_count"] >= 7 and series["memlease_gutter"] == 0


def test_no_key_appears(client, port):
    assert "secret" in str(client.stats("hotkeys")) and "secret" not in fetch(port, "/metrics")


def test_stats_reset_does_not_turn_counters_back(client, port):
    client.ask("stats reset")
    assert scrape(port)["memcached_items_total"] == 7


def test_health_and_unknown_paths(client, port):
    assert "ok" in fetch(port, "/healthz").lower()
    with pytest.raises(urllib.error.HTTPError, match="404"):
        fetch(port, "/keys")


def test_prometheus_scrapes_it(client, port, free_port, folder):
    (folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [{
        "job_name": "cache", "scrape_interval": "1s",
        "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}]}))
    web = free_port()

    def query():
        try:
            reply = fetch(web, "/api/v1/query?query=memcached_current_items*up")
        except urllib.error.URLError:
            return None
        return json.loads(reply)["data"]["result"]

    with subprocess.Popen(["prometheus", f"--web.listen-address=127.0.0.1:{web}",
                           "--config.file=prometheus.yml", "--storage.tsdb.path=data"],
                          cwd=folder) as prometheus:
        try:
            assert wait_for(query)[0]["value"][1] == "6"
        finally:
            prometheus.kill()
