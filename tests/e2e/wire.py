"""A bare client for both wire formats. Strings stand for bytes, one character each."""

import collections
import enum
import select
import struct

HEADER = struct.Struct(">BBHBBHIIQ")
HOT_MISS = 1

Value = collections.namedtuple("Value", "key flags data cas")
Lease = collections.namedtuple("Lease", "key token data")
Packet = collections.namedtuple("Packet", "opcode status key extras value opaque cas")


class Op(enum.IntEnum):
    GET, SET, ADD, REPLACE, DELETE, INCR, DECR, QUIT, FLUSH, GETQ, NOOP, VERSION = range(12)
    GETK, GETKQ, APPEND, PREPEND, STAT, SETQ, ADDQ, REPLACEQ, DELETEQ, INCRQ = range(12, 22)
    DECRQ, QUITQ, FLUSHQ, APPENDQ, PREPENDQ = range(22, 27)
    TOUCH, GAT, GATQ = range(0x1c, 0x1f)
    SASL_LIST, SASL_START, SASL_STEP, GATK, GATKQ = range(0x20, 0x25)
    LEASE_GET, LEASE_WAIT, LEASE_WAIT_MORE, LEASE_SET, LEASE_SETQ = range(0x70, 0x75)


class Status(enum.IntEnum):
    OK, NOT_FOUND, EXISTS, TOO_LARGE, INVALID, NOT_STORED, NOT_NUMERIC = range(7)
    AUTH_FAILED, AUTH_CONTINUE, UNKNOWN_COMMAND = 0x20, 0x21, 0x81


def raw(text):
    return text if isinstance(text, bytes) else text.encode("latin-1")


def words(*numbers):
    """The extras of most binary requests: 32-bit numbers."""
    return struct.pack(f">{len(numbers)}I", *numbers)


def packet(opcode, key="", value="", extras=b"", cas=0, opaque=0):
    body = extras + raw(key) + raw(value)
    return HEADER.pack(0x80, opcode, len(key), len(extras), 0, 0, len(body), opaque, cas) + body


def storage(key, data, flags=0, ttl=0, verb="set", tail=""):
    return f"{verb} {key} {flags} {ttl} {len(data)}{tail}\r\n{data}\r\n"


class Connection:
    def __init__(self, socket):
        self.socket = socket
        self.unread = bytearray()

    def close(self):
        self.socket.close()

    def send(self, data):
        self.socket.sendall(raw(data))

    def _receive(self):
        more = self.socket.recv(1 << 18)
        if not more:
            raise EOFError(f"the server hung up after {bytes(self.unread[-200:])}")
        self.unread += more

    def take(self, size):
        while len(self.unread) < size:
            self._receive()
        taken = self.unread[:size].decode("latin-1")
        del self.unread[:size]
        return taken

    def through(self, ending):
        """Reads up to and including `ending`."""
        searched = 0
        while (at := self.unread.find(raw(ending), searched)) < 0:
            searched = max(0, len(self.unread) - len(ending))
            self._receive()
        return self.take(at + len(ending))

    def rest(self):
        """Reads until the server hangs up."""
        try:
            while True:
                self._receive()
        except (EOFError, ConnectionResetError):
            return self.take(len(self.unread))

    def is_silent(self, seconds=0.1):
        watch = select.poll()
        watch.register(self.socket, select.POLLIN)
        return not self.unread and not watch.poll(seconds * 1000)

    def line(self):
        return self.through("\n").removesuffix("\n").removesuffix("\r")

    def ask(self, request):
        """Sends a request and a line end, and returns the first line of the reply."""
        self.send(request + "\r\n")
        return self.line()

    def lines(self, request, last="END"):
        self.send(request + "\r\n")
        return list(iter(self.line, last))

    def values(self):
        """Reads the reply to a get of any kind."""
        found = []
        for line in iter(self.line, "END"):
            kind, key, *numbers = line.split(" ")
            if kind == "LVALUE":
                found.append(Lease(key, int(numbers[0]), self.take(int(numbers[2]))))
            else:
                assert kind == "VALUE", line
                flags, size, *cas = map(int, numbers)
                found.append(Value(key, flags, self.take(size), cas[0] if cas else None))
            assert self.take(2) == "\r\n"
        return found

    def read(self, request):
        self.send(request + "\r\n")
        return self.values()

    def get(self, key):
        found = self.read(f"get {key}")
        return found[0].data if found else None

    def store(self, *arguments, **options):
        self.send(storage(*arguments, **options))
        return self.line()

    def set(self, key, data="v", **options):
        assert self.store(key, data, **options) == "STORED"

    def fill(self, prefix, count, data="v", **options):
        """Sets the keys from prefix0 up."""
        batch = max(1, (1 << 20) // (len(data) + 40))
        form = storage(prefix + "%d", data, tail=" noreply", **options)
        for first in range(0, count, batch):
            self.send("".join(form % i for i in range(first, min(first + batch, count))))
        assert self.ask("mn") == "MN"

    def count_present(self, prefix, count):
        present = 0
        for first in range(0, count, 2000):
            self.send("".join(f"mg {prefix}{i} q\r\n" for i in range(first, count)[:2000]))
            present += len(self.lines("mn", last="MN"))
        return present

    def ttl(self, key):
        return int(self.ask(f"mg {key} t").removeprefix("HD t"))

    def grant(self, key):
        (lease,) = self.read(f"lease-get {key}")
        assert lease.token > HOT_MISS
        return lease.token

    def lease_set(self, key, token, data, **options):
        return self.store(f"{key} {token}", data, verb="lease-set", **options)

    def stats(self, report=""):
        pairs = (line.split(" ", 2)[1:] for line in self.lines(f"stats {report}"))
        return {name: int(value) if value.isdigit() else value for name, value in pairs}

    def packet(self):
        magic, opcode, key_size, extras_size, _, status, size, opaque, cas = HEADER.unpack(
            raw(self.take(HEADER.size)))
        assert magic == 0x81
        extras, key = raw(self.take(extras_size)), self.take(key_size)
        value = self.take(size - extras_size - key_size)
        return Packet(opcode, status, key, extras, value, opaque, cas)

    def call(self, *arguments, **options):
        """Sends a binary request, and returns its reply."""
        self.send(packet(*arguments, **options))
        return self.packet()

    def quiet_replies(self, requests):
        """Sends binary requests and a no-op, and returns the replies before the no-op's."""
        self.send(b"".join(requests) + packet(Op.NOOP))
        replies = []
        while (reply := self.packet()).opcode != Op.NOOP:
            replies.append(reply)
        return replies
