"""The routers' example configurations, in front of real servers."""

import os
import re

import pytest

from tool_support import example_config

KEYS = [b"key:%d" % i for i in range(40)]

needs_proxy = pytest.mark.skipif(
    not os.environ.get("MEMLEASE_TEST_PROXY"),
    reason="MEMLEASE_TEST_PROXY does not name a memcached built with --enable-proxy")


@pytest.fixture
def pool(start):
    return [start(), start()]


@pytest.fixture
def gutter(start):
    return start("--gutter", "--gutter-ttl", "600")


@pytest.fixture
def twemproxy(pool, spawn, free_port, tmp_path):
    port = free_port()
    ports = {22121: port, 11211: pool[0].port, 11212: pool[1].port}
    file = example_config("twemproxy.yml", tmp_path, ports)
    return spawn(["/usr/sbin/nutcracker", "-c", file, "-a", "127.0.0.1", "-s", free_port()], port)


@pytest.fixture
def proxy(pool, gutter, start, tmp_path):
    ports = {11211: pool[0].port, 11212: pool[1].port, 11219: gutter.port}
    file = example_config("memcached-proxy.lua", tmp_path, ports)
    return start("-o", f"proxy_config={file}", kind=os.environ["MEMLEASE_TEST_PROXY"])


@pytest.fixture(params=["twemproxy", pytest.param("proxy", marks=needs_proxy)])
def router(request):
    return request.getfixturevalue(request.param)


def key_on(server, router):
    for key in KEYS:
        router.set(key)
        if server.get(key):
            return key
    raise AssertionError("the server was given no key")


def test_keys_are_where_the_library_looks_for_them(router, pool, memlease):
    for key in KEYS:
        router.set(key, key)
        assert memlease("-s", pool[0].address, "-s", pool[1].address, "get", key).stdout == key


def test_a_routed_delete_voids_a_lease(router, pool):
    key = key_on(pool[0], router)
    assert router.ask(b"delete %s\r\n" % key) == b"DELETED\r\n"
    token = pool[0].ask(b"lease-get %s\r\n" % key).split()[2]
    assert int(token) > 1
    assert router.ask(b"delete %s\r\n" % key) == b"NOT_FOUND\r\n"
    assert pool[0].ask(b"lease-set %s %s 0 0 1\r\nv\r\n" % (key, token)) == b"NOT_STORED\r\n"


def test_lease_get_is_not_carried(router):
    assert re.fullmatch(rb"(\w*ERROR.*\r\n)?", router.ask(b"lease-get k\r\n"))


def test_a_dead_servers_keys_never_move_to_its_neighbour(router, pool):
    key = key_on(pool[0], router)
    pool[0].kill()
    for _ in range(10):
        router.ask(b"set %s 0 0 1\r\nv\r\n" % key)
    assert pool[1].get(key) is None


@needs_proxy
def test_the_proxy_carries_meta_leases(proxy):
    flags = proxy.ask(b"mg k c N30\r\n").split()
    assert b"W" in flags and b"Z" in proxy.ask(b"mg k c N30\r\n").split()
    [cas] = [flag[1:] for flag in flags if flag.startswith(b"c")]
    proxy.ask(b"md k\r\n")
    assert proxy.ask(b"ms k 3 C%s\r\nold\r\n" % cas) == b"NF\r\n"


@needs_proxy
def test_the_proxy_fails_over_to_the_gutter_and_deletes_there_too(proxy, pool, gutter):
    key = key_on(pool[0], proxy)
    gutter.set(key, b"old")
    assert proxy.ask(b"delete %s\r\n" % key) == b"DELETED\r\n"
    assert gutter.get(key) is None
    gutter.set(key, b"old")
    assert proxy.get(key) is None

    pool[0].kill()
    proxy.set(key, b"new")
    assert proxy.get(key) == gutter.get(key) == b"new"
    assert proxy.ask(b"md %s\r\n" % key).startswith(b"SERVER_ERROR")
    assert gutter.get(key) is None
