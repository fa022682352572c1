"""The limits that ulimit and a container put on the process."""

import resource

import pytest

from servers import MB, MEMLEASED, SANITIZED, refusal, run

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitizer maps terabytes, and locks nothing")


def limited(kind, megabytes):
    return lambda: resource.setrlimit(kind, (int(megabytes * MB),) * 2)


@pytest.mark.parametrize("kind", [resource.RLIMIT_AS, resource.RLIMIT_DATA], ids=["-v", "-d"])
@pytest.mark.parametrize("threads", [2, 64])
def test_it_runs_full_within_a_fifth_more_address_space_than_its_memory(start, kind, threads):
    daemon = start("-m", 1400, "-t", threads, preexec_fn=limited(kind, 1.2 * 1400))
    clients = [daemon.connect() for _ in range(128)]
    for number, client in enumerate(clients):
        client.fill(f"large{number}:", 24, "x" * 500_000)
        client.fill(f"small{number}:", 500)
        client.read("lease-get " + " ".join(f"leased{number}:{i}" for i in range(2000)))
    stats = clients[0].stats()
    assert stats["evictions"] + stats["packed_items"] > 0
    assert all(client.store("k", "v") == "STORED" for client in clients)


@pytest.mark.parametrize("flags, megabytes", [(["-m", 64], 100), (["-m", 64, "-t", 64], 130),
                                              (["-m", 700, "-c", 10_000], 840)])
def test_it_refuses_an_address_space_that_would_run_out_under_load(flags, megabytes):
    assert "ulimit -v" in refusal("-p", "-1", *flags,
                                  preexec_fn=limited(resource.RLIMIT_AS, megabytes))


def test_a_roomy_address_space_still_lets_the_cache_grow(start):
    client = start("-m", 8, preexec_fn=limited(resource.RLIMIT_AS, 1024)).connect()
    assert client.ask("cache_memlimit 200") == "OK"
    assert client.ask("cache_memlimit 1000") != "OK"


def test_memory_is_locked_under_a_limit_that_just_covers_it(start):
    daemon = start("-k", "-m", 4, "-u", "nobody", preexec_fn=limited(resource.RLIMIT_MEMLOCK, 4))
    client = daemon.connect()
    client.fill("k", 10_000, "x" * 1000)
    assert int(daemon.status("VmLck")) * 1024 >= 3 * MB
    daemon.stop()
    assert "warning" not in daemon.log()


@pytest.fixture
def in_container(launch, folder):
    """Starts a daemon that sees the given files as those of its control group."""
    if run("unshare", "--map-root-user", "--mount", "true").returncode != 0:
        pytest.skip("this user may not make a mount namespace")

    def start(files, *flags):
        for name, content in files.items():
            (folder / name).write_text(content)
        return launch("unshare", "--map-root-user", "--mount", "sh", "-c",
                      'mount --bind "$0" /sys/fs/cgroup && exec "$@"', folder,
                      MEMLEASED, "-l", "127.0.0.1", "-p", "-1", *flags)

    return start


def test_the_default_threads_respect_a_cpu_quota(in_container):
    quota = {"cpu.max": "50000 100000\n"}
    assert in_container(quota).connect().stats()["threads"] == 1
    assert in_container(quota, "-t", 3).connect().stats()["threads"] == 3


@pytest.mark.parametrize("megabytes, warned", [(128, True), (100, False)])
def test_memory_that_cannot_fit_the_container_is_named(in_container, megabytes, warned):
    daemon = in_container({"memory.max": f"{128 * MB}\n"}, "-m", megabytes)
    daemon.stop()
    assert ("-m 128 needs up to 150 MB" in daemon.log()) == warned == ("warning" in daemon.log())
