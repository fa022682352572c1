"""The same random requests to memleased and to memcached get the same replies.

MEMLEASE_TEST_MEMCACHED names another memcached, and MEMLEASE_TEST_SEEDS asks for more runs.
"""

import collections
import os
import re

import pytest

from differences import AVOIDED, COUNTING, MISREAD_COUNTER, REWRITTEN
from random_requests import KEYS, META_KEYS, Requests, encode_binary
from wire import Op

BATCHES = 1500


class Side:
    """One server. Its replies come with each CAS replaced by the order in which it first showed."""

    def __init__(self, daemon):
        self.text, self.binary = daemon.connect(), daemon.connect()
        self.start_afresh()

    def start_afresh(self):
        for key in KEYS + META_KEYS:
            self.text.ask(f"md {key}")
        self.cas_names = {"0": 0}
        self.cas_history = collections.defaultdict(lambda: ["999999999"] * 2)

    def name_cas(self, cas):
        return f"#{self.cas_names.setdefault(str(cas), len(self.cas_names))}"

    def run(self, batch):
        batch = [re.sub(r"(@+)(\w+)", lambda at: self.cas_history[at[2]][-len(at[1])], request)
                 for request in batch]
        if is_binary(batch[0]):
            replies = self.binary.quiet_replies(map(encode_binary, batch, range(len(batch))))
            return "".join(f"{Op(reply.opcode).name} {reply[1:-1]} {self.name_cas(reply.cas)}\r\n"
                           for reply in replies)
        self.text.send("\r\n".join([*batch, "mn", ""]))
        reply = self.text.through("MN\r\n")
        reply = re.sub(r"(?<= t)\d+\b", lambda left: str(round(int(left[0]), -3)), reply)
        return re.sub(r"(?m)(^VALUE \S+ \d+ \d+ | c)(\d+)\b",
                      lambda found: found[1] + self.name_cas(found[2]), reply)

    def state(self):
        """Each item's CAS and lifetime. Looking at them changes nothing."""
        items = {}
        self.text.send("".join(f"me {key}\r\n" for key in KEYS + META_KEYS))
        for key in KEYS + META_KEYS:
            if found := re.match(r"ME \S+ exp=-?(\d+) .*cas=(\d+)", self.text.line()):
                lifetime, cas = found.groups()
                if cas != self.cas_history[key][-1]:
                    self.cas_history[key].append(cas)
                items[key] = self.name_cas(cas), round(int(lifetime), -3)
        return items


def is_binary(request):
    return request.startswith("binary")


def counted_key(request):
    """The key that an arithmetic request changes, as a meta command names it."""
    if found := re.match(COUNTING.pattern, request):
        return found[1] + (" b" if found[1].endswith("=") else "")


def shorten(thing):
    return re.sub(r"x{20,}|k{20,}|(long)+", lambda run: f"<{len(run[0])} bytes>", repr(thing))


class Comparison:
    def __init__(self, memleased, memcached, seed):
        self.sides = self.ours, self.theirs = Side(memleased), Side(memcached)
        self.version = tuple(map(int, self.theirs.text.ask("version").split()[1].split(".")))
        self.requests = Requests(seed)
        self.history = collections.deque(maxlen=12)

    def applies(self, difference, text):
        return self.version < difference.before and re.match(difference.pattern, text)

    def next_batch(self):
        """Requests for one connection. Arithmetic comes last, so that its result can be seen."""
        batch, size = [], self.requests.pick([1, 1, 3, 8])
        while len(batch) < size and not (batch and counted_key(batch[-1])):
            request = self.requests.next()
            if (not batch or is_binary(batch[0]) == is_binary(request)) and not any(
                    self.applies(difference, request) for difference in AVOIDED):
                batch.append(request)
        return batch

    @staticmethod
    def outcome(side, batch):
        reply = side.run(batch)
        for difference in REWRITTEN:
            reply = re.sub(difference.pattern, difference.replacement, reply)
        return reply, side.state()

    def step(self):
        batch = self.next_batch()
        ours, theirs = (self.outcome(side, batch) for side in self.sides)
        self.history.append(f"{shorten(batch)}\n    {shorten(ours)}")
        key = counted_key(batch[-1])
        if ours != theirs:
            counter = self.theirs.text.lines(f"mg {key} v q\r\nmn", last="MN") if key else []
            if not (counter and self.applies(MISREAD_COUNTER, counter[-1].lstrip("0"))):
                pytest.fail("\n".join([*self.history, f"but {shorten(theirs)}"]), pytrace=False)
            for side in self.sides:
                side.start_afresh()
        elif key and len({side.text.ask(f"mg {key} s") for side in self.sides}) > 1:
            for side in self.sides:
                side.text.ask(f"md {key}")


@pytest.mark.parametrize("seed", range(int(os.environ.get("MEMLEASE_TEST_SEEDS", 5))))
def test_replies_match(start, start_memcached, seed):
    comparison = Comparison(start("-m", 256), start_memcached("-m", 256), seed)
    for _ in range(BATCHES):
        comparison.step()
    assert comparison.ours.text.stats()["get_hits"] > BATCHES / 10
