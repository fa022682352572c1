#!/usr/bin/env python3
"""Measures memleased beside a tuned memcached on the same work, and prints the ratios.

It needs two cores and a quiet machine. docs/performance.md gives the method.
"""

import argparse
import array
import contextlib
import json
import lzma
import os
import random
import re
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Work = dict[str, Any]
Figures = dict[str, float]

HERE = Path(__file__).resolve().parent
CORES = sorted(os.sched_getaffinity(0))
PEER_TUNING = ["-R", "1000", "-o", "hash_algorithm=xxh3"]
PEER_SPEED_TUNING = ["-L", "-o", "hashpower=21"]  # Faster, but they inflate its resident memory.
TIMED = ("speed", "other", "large", "stall")


def transport_flags(work: Work, folder: Path) -> tuple[list[str], list[str], Any]:
    """The server's flags, the client's words, and the address to connect to."""
    if work.get("transport") == "unix":
        path = folder / "socket"
        path.unlink(missing_ok=True)
        return ["-s", str(path)], [f"unix={path}"], str(path)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    flags, words = ["-l", address[0], "-p", str(address[1])], [f"port={address[1]}"]
    if work.get("transport") == "tls":
        pem = folder / "server.pem"
        if not pem.exists():
            subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj",
                            "/CN=localhost", "-keyout", pem, "-out", pem],
                           check=True, capture_output=True)
        flags += ["-Z", "-o", f"ssl_chain_cert={pem},ssl_key={pem}"]
        words.append("tls=1")
    return flags, words, address


@contextlib.contextmanager
def running(command: list[str], address: Any) -> Iterator[int]:
    """Yields the server's process id once it answers on `address`."""
    family = socket.AF_UNIX if isinstance(address, str) else socket.AF_INET
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            while True:
                with socket.socket(family) as probe:
                    if probe.connect_ex(address) == 0:
                        break
                if server.poll() is not None:
                    sys.exit(f"did not start: {' '.join(command)}")
                time.sleep(0.001)
            yield server.pid
        finally:
            server.kill()


def measure(kind: str, work: Work, is_peer: bool, options: argparse.Namespace) -> Figures:
    flags, words, address = transport_flags(work, options.scratch)
    flags += ["-t", str(work.get("threads", 1)), "-m", str(work.get("memory", 512)), "-c", "11000"]
    flags += ["-u", "root"] if os.geteuid() == 0 else []
    words += [f"seconds={options.seconds}", f"trace={options.scratch / 'trace'}"]
    words += work.get("load", "").split()
    if is_peer:
        flags += PEER_TUNING + (PEER_SPEED_TUNING if kind in TIMED else [])
        words += work.get("peer_load", "").split()
    cores = f"{CORES[0]},{CORES[-1]}" if work.get("both_cores") else str(CORES[0])
    program = options.memcached if is_peer else options.bin / "memleased"

    began = time.monotonic()
    with running(["taskset", "-c", cores, str(program), *flags], address) as pid:
        start_ms = 1000 * (time.monotonic() - began)
        client = subprocess.run(["taskset", "-c", str(CORES[-1]), options.bin / "cache_load",
                                 "speed" if kind in TIMED else kind, f"pid={pid}", *words],
                                stdout=subprocess.PIPE, check=True)
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    figures: Figures = json.loads(client.stdout)
    return figures | {"rss": pages * resource.getpagesize(), "start_ms": start_ms}


def write_trace(work: Work, options: argparse.Namespace) -> None:
    keys = array.array("i", lzma.decompress((options.traces / work["file"]).read_bytes()))
    keys.byteswap()
    keys = keys[: work.get("requests")]
    low, high = work["sizes"]
    draw = random.Random(1).random
    copies = [{key: f"{rank * work['copies'] + copy} {int(low * (high / low) ** draw())}\n"
               for rank, key in enumerate(dict.fromkeys(keys))} for copy in range(work["copies"])]
    with open(options.scratch / "trace", "w") as trace:
        trace.writelines(copy[key] for key in keys for copy in copies)


def score(kind: str, run: Figures) -> float:
    """Higher is better."""
    if kind == "density":
        return run["payload"] / run["rss"]
    if kind == "replay":
        return run["requests"] / run["misses"]
    return 1 / run["max_us"] if kind == "stall" else run["ops_per_cpu_s"]


def describe(kind: str, ours: Figures, peer: Figures) -> str:
    def both(name: str, unit: float = 1) -> str:
        return f"{ours[name] / unit:,.0f} / {peer[name] / unit:,.0f}"

    memory = f"resident {both('rss', 1 << 20)} MiB"
    if kind == "density":
        return f"keys and values {score(kind, ours):.1%} / {score(kind, peer):.1%}, {memory}"
    if kind == "replay":
        return f"misses {1 / score(kind, ours):.2%} / {1 / score(kind, peer):.2%}, {memory}"
    if kind == "stall":
        return f"longest wait {both('max_us')} us"
    speed = f"{both('ops_per_cpu_s', 1000)} K a CPU second, p99 {both('p99_us')} us"
    return f"{speed}, start {both('start_ms')} ms, {memory}" if kind == "large" else speed


def compare(kind: str, work: Work, options: argparse.Namespace) -> float:
    """Prints the pair of runs with the median ratio, and returns that ratio."""
    if kind == "replay":
        write_trace(work, options)
    pairs = [(measure(kind, work, False, options), measure(kind, work, True, options))
             for _ in range(options.rounds if kind in TIMED else 1)]
    ratios = [score(kind, ours) / score(kind, peer) for ours, peer in pairs]
    ratio = statistics.median_low(ratios)
    spread = f"({min(ratios):.2f} to {max(ratios):.2f})" if len(ratios) > 1 else ""
    print(f"{work['name']:<18} {ratio:5.2f}x {spread:<15} "
          f"{describe(kind, *pairs[ratios.index(ratio)])}", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memcached", help="the memcached program to measure beside")
    parser.add_argument("--bin", type=Path, default=HERE.parents[1] / "build/release/bin",
                        help="the folder of memleased and cache_load")
    parser.add_argument("--only", default="^(speed|density)", help="a pattern over 'kind name'")
    parser.add_argument("--workloads", type=Path, default=HERE / "workloads.toml")
    parser.add_argument("--traces", type=Path, help="the folder of the replay workloads' files")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--json", type=Path, help="also write the ratios here, for chart.py")
    options = parser.parse_args()

    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print("memleased /", subprocess.check_output([options.memcached, "-V"], text=True).strip())
    ratios: dict[str, dict[str, float]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        for kind, works in tomllib.loads(options.workloads.read_text()).items():
            for work in works:
                wanted = re.search(options.only, f"{kind} {work['name']}")
                if wanted and (kind != "replay" or options.traces):
                    ratios.setdefault(kind, {})[work["name"]] = compare(kind, work, options)
    if not ratios:
        sys.exit(f"no workload matches {options.only!r}")
    if options.json:
        options.json.write_text(json.dumps(ratios, indent=1))


if __name__ == "__main__":
    main()
