"""Seeded random requests in all three protocols.

A request is a line of text. A binary one starts with "binary" and the opcode's name. "@k" stands
for the latest CAS that the server showed for the key k, and "@@k" for the one before.
"""

import base64
import random
import struct

from wire import Op, packet, words

KEYS = ["a", "b", "c", "d", "long" * 62 + "er"]
LARGE_KEY = "d"  # Only this one gets large values.
# Only these get placeholders and invalid items, and only the meta commands use them.
META_KEYS = ["m1", "m2"]
# Far enough apart that a lifetime can be told from the others after some seconds.
LIFETIMES = [0, 0, 0, 1000, 1000, 2000, 3000, -1, 2592001]
FLAGS = [0, 0, 1, 65536, 2**32 - 1]
NUMBERS = [0, 1, 7, 10, 99, 2**32, 2**63, 2**64 - 1]
MALFORMED = [
    "", "nonsense", "get", "GET a", "set a", "incr a", "incr a x", "incr a -1", "decr a 1x",
    f"incr a {2**64}", "touch a", "touch a x", "gat x a", "gat 100", "delete", "delete a x",
    "delete a 0", "flush_all x", "verbosity", "mg", "mg a !", "mg a v v", "mg a Tx", "md", "ma",
    "ma a Dx", "ma a MX", "mg ? b", "get " + "k" * 251, "delete " + "k" * 251, "mg " + "k" * 251,
    "ms a", "ms a x", "ms a 1 MX\r\nv", "ms a 1 Fx\r\nv", "set a 0 0 -1", "set a 0 0 x",
    "stats nonsense", "mg a O" + "x" * 40,
]


class Requests:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def next(self):
        (kind,) = self.random.choices([self.classic, self.meta, self.binary, self.rare],
                                      [30, 40, 30, 3])
        return kind()

    def rare(self):
        return self.pick([*MALFORMED, "flush_all", "flush_all 0 noreply", "binary FLUSH"])

    def value(self, key):
        if key == LARGE_KEY and self.random.random() < 0.1:
            return "x" * self.pick([5000, 70_000, 600_000, 1_100_000])
        return self.pick(["", "text", "1.5", "-3", *map(str, NUMBERS)])

    def cas(self, key):
        return self.pick([f"@{key}", f"@{key}", f"@@{key}", "0", str(2**62)])

    def classic(self):
        key, lifetime = self.pick(KEYS), self.pick(LIFETIMES)
        value = self.value(key)
        keys = " ".join(self.random.choices(KEYS, k=self.pick([1, 1, 2, 5])))
        quiet = self.pick(["", "", "", " noreply"])
        item = f"{key} {self.pick(FLAGS)} {lifetime} {len(value)}"
        return self.pick([
            f"get {keys}", f"gets {keys}", f"gets {key}",
            f"{self.pick(['gat', 'gats'])} {lifetime} {keys}",
            f"set {item}{quiet}\r\n{value}",
            f"{self.pick(['add', 'replace', 'append', 'prepend'])} {item}{quiet}\r\n{value}",
            f"cas {item} {self.cas(key)}{quiet}\r\n{value}",
            f"{self.pick(['incr', 'decr'])} {key} {self.pick(NUMBERS)}{quiet}",
            self.pick([f"delete {key}{quiet}", f"touch {key} {lifetime}{quiet}"])])

    def meta(self):
        key, verb = self.pick(KEYS + META_KEYS), self.pick(["mg", "mg", "ms", "ms", "md", "ma"])
        value = self.value(key)
        own_cas = f"E{self.random.randrange(2**40, 2**41)}"
        flags = ["k", "q", "Oopaque", f"T{self.pick(LIFETIMES)}", *{
            "mg": ["v", "v", "c", "f", "s", "t", "h", "u"],
            "ms": ["c", "s", f"F{self.pick(FLAGS)}", f"C{self.cas(key)}",
                   f"M{self.pick('SERAP')}", "N2000"],
            "md": [f"C{self.cas(key)}", "x"],
            "ma": ["v", "c", "t", f"D{self.pick(NUMBERS)}", f"J{self.pick(NUMBERS)}", "N1000",
                   f"M{self.pick('I+D-')}", f"C{self.cas(key)}"]}[verb]]
        if key in META_KEYS:
            flags += {"mg": ["N1000", "R1500"], "ms": ["I"], "md": ["I", "I"], "ma": []}[verb]
        else:
            flags += [] if verb == "mg" else [own_cas]
        chosen = list(dict.fromkeys(self.random.sample(flags, self.random.randrange(5))))
        if len(key) < 100 and self.random.random() < 0.1:
            key, chosen = base64.b64encode(key.encode()).decode(), [*chosen, "b"]
        if verb != "ms":
            return " ".join([verb, key, *chosen])
        return " ".join([verb, key, str(len(value)), *chosen]) + f"\r\n{value}"

    def binary(self):
        key, lifetime = self.pick(KEYS), self.pick([time for time in LIFETIMES if time >= 0])
        cas = self.pick(["0", "0", self.cas(key)])
        quiet = self.pick(["", "", "Q"])
        counting = (self.pick(NUMBERS), self.pick(NUMBERS), self.pick([lifetime, 2**32 - 1]))
        return "binary " + self.pick([
            f"{self.pick(['GET', 'GETK'])}{quiet} {key}",
            f"{self.pick(['TOUCH', f'GAT{quiet}', f'GATK{quiet}'])} {key} 0 {lifetime}",
            f"{self.pick(['SET', 'SET', 'ADD', 'REPLACE'])}{quiet} {key} {cas} "
            f"{self.pick(FLAGS)} {lifetime}\r\n{self.value(key)}",
            f"{self.pick(['APPEND', 'PREPEND'])}{quiet} {key} {cas}\r\n{self.value(key)}",
            f"{self.pick(['INCR', 'DECR'])}{quiet} {key} {cas} %d %d %d" % counting,
            f"DELETE{quiet} {key} {cas}"])


def encode_binary(request, opaque):
    line, _, value = request.partition("\r\n")
    name, key, cas, *numbers = (line.split()[1:] + ["", "0"])[:max(3, len(line.split()) - 1)]
    numbers = [int(number) for number in numbers]
    extras = struct.pack(">QQI", *numbers) if len(numbers) == 3 else words(*numbers)
    return packet(Op[name], key, value, extras, int(cas or 0), opaque)
