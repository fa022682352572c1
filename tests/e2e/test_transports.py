"""IPv4, IPv6, Unix sockets, UDP and TLS."""

import shutil
import signal
import socket
import ssl
import stat
import struct

import pytest

from servers import MEMLEASED, PATIENCE, await_stat, dial, refusal
from wire import Connection, Op, packet, raw, storage, words


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


def listening_on(client):
    report = client.stats("conns")
    return {report[name.replace("state", "addr")] for name, state in report.items()
            if state == "conn_listening"}


def ask_at(address, family, request):
    with dial(address, family) as stream:
        return Connection(stream).ask(request)


def test_by_default_it_listens_on_loopback_only_and_says_so(launch, free_port):
    port = free_port()
    daemon = launch(MEMLEASED, "-p", port)
    assert listening_on(daemon.connect()) == {f"tcp:127.0.0.1:{port}"} | (
        {f"tcp6:[::1]:{port}"} if has_ipv6() else set())
    daemon.await_log("\n")
    assert "loopback only" in daemon.log().splitlines()[0] and " -l " in daemon.log()
    assert not daemon.ports("UDP INET")


def test_the_environment_can_name_the_address_and_a_flag_overrides_it(launch):
    for flags, host in ([], "127.0.0.2"), (["-l", "127.0.0.3"], "127.0.0.3"):
        daemon = launch(MEMLEASED, "-p", "-1", *flags, env={"MEMLEASE_LISTEN": "127.0.0.2"})
        with dial((host, daemon.port)) as stream:
            assert listening_on(Connection(stream)) == {f"tcp:{host}:{daemon.port}"}


def test_several_addresses_serve_one_cache(launch, free_port):
    port, other = free_port(), free_port()
    daemon = launch(MEMLEASED, "-p", port, "-l", "127.0.0.1,127.0.0.2", "-l", f"127.0.0.1:{other}")
    daemon.connect(port).set("k")
    assert daemon.connect(other).get("k") == "v"
    assert ask_at(("127.0.0.2", port), socket.AF_INET, "mg k") == "HD"


@pytest.mark.skipif(not has_ipv6(), reason="this machine has no IPv6")
@pytest.mark.parametrize("address", ["::1", "[::1]", "[::1]:0"])
def test_ipv6(start, address):
    daemon = start("-l", address)
    daemon.connect().set("k")
    assert ask_at(("::1", daemon.ports("TCP INET6")[0]), socket.AF_INET6, "mg k") == "HD"


@pytest.mark.parametrize("flags, mode", [([], 0o700), (["-a", "0766"], 0o766)])
def test_a_unix_socket_is_the_only_listener(start, folder, flags, mode):
    path = folder / "socket"
    daemon = start("-s", path, *flags)
    assert ask_at(str(path), socket.AF_UNIX, "set k 0 0 1\r\nv") == "STORED"
    assert stat.S_IMODE(path.stat().st_mode) == mode and not daemon.ports()
    daemon.stop()
    assert not path.exists()


def test_only_a_dead_servers_unix_socket_is_replaced(start, folder):
    path = folder / "socket"
    first = start("-s", path)
    assert "in use" in refusal("-s", path)
    assert ask_at(str(path), socket.AF_UNIX, "mn") == "MN"
    first.kill()
    start("-s", path).stop()
    path.write_text("someone's data")
    assert str(path) in refusal("-s", path)
    assert path.read_text() == "someone's data"


@pytest.fixture
def udp(start):
    daemon = start("-U", "-1")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
        link.settimeout(PATIENCE)
        link.connect(("127.0.0.1", daemon.ports("UDP INET")[0]))
        yield link, daemon.connect()


def ask_udp(link, request, parts=1):
    link.send(struct.pack(">4H", 77, 0, parts, 0) + raw(request))
    pieces, total = {}, 1
    while len(pieces) < total:
        datagram = link.recv(65536)
        request_id, position, total, _ = struct.unpack_from(">4H", datagram)
        assert request_id == 77 and len(datagram) <= 1400
        pieces[position] = datagram[8:]
    return b"".join(pieces[i] for i in range(total)).decode("latin-1")


def test_udp_carries_text_binary_and_long_replies(udp):
    link, client = udp
    data = "".join(map(str, range(5000)))
    assert ask_udp(link, storage("k", data)) == "STORED\r\n"
    assert ask_udp(link, "get k\r\n") == f"VALUE k 0 {len(data)}\r\n{data}\r\nEND\r\n"
    assert ask_udp(link, packet(Op.GET, "k")).endswith(data)
    assert client.get("k") == data


def test_udp_never_holds_a_request(udp):
    link, client = udp
    client.grant("k")
    assert ask_udp(link, "lease-wait 9000 k\r\n") == "LVALUE k 1 0 0\r\n\r\nEND\r\n"
    assert client.stats()["lease_waits"] == 0


def test_udp_outlasts_bad_datagrams(udp):
    link, client = udp
    for datagram in b"", b"abc", bytes(5) + b"\1\0\0set k 0 0 900000\r\nhalf":
        link.send(datagram)
    assert ask_udp(link, "get k\r\n", parts=2).startswith("SERVER_ERROR multi-packet")
    assert ask_udp(link, "get k\r\n") == "END\r\n"


def name_of_server(client):
    return client.socket.getpeercert()["subject"][0][0][1]


def admits(daemon, context, port=None, **options):
    try:
        return daemon.connect(port, tls=context, **options).ask("mn") == "MN"
    except (ssl.SSLError, ConnectionError, EOFError):
        return False


def test_tls_carries_pipelines_and_large_values(start, authority):
    daemon = start(*authority.server_flags(), "-U", "-1")
    client = daemon.connect(tls=authority.client(), receive_buffer=16384)
    items = {f"k{size}": (str(size) * size)[:size] for size in (1, 900, 16384, 16385, 1_000_000)}
    client.send("".join(storage(*item) for item in items.items()))
    assert client.lines("mn", last="MN") == ["STORED"] * 5
    client.send(f"get {' '.join(items)}\r\n" * 8)
    for _ in range(8):
        assert {value.key: value.data for value in client.values()} == items
    binary = daemon.connect(tls=authority.client())
    assert binary.call(Op.SET, "k", "x" * 70_000, words(0, 0)).status == 0
    assert binary.call(Op.GET, "k").value == "x" * 70_000
    assert not daemon.ports("UDP INET")


def test_tls_reads_records_that_arrive_together_or_in_pieces(start, authority):
    stream = start(*authority.server_flags()).connect().socket
    received, to_send = ssl.MemoryBIO(), ssl.MemoryBIO()
    tls = authority.client().wrap_bio(received, to_send, server_hostname="localhost")

    def complete(operation):
        while True:
            try:
                return operation()
            except ssl.SSLWantReadError:
                stream.sendall(to_send.read())
                received.write(stream.recv(65536))

    complete(tls.do_handshake)
    for piece_size in 1 << 20, 16384, 7:
        for _ in range(1000):
            tls.write(b"mn\r\n")
        while piece := to_send.read(piece_size):
            stream.sendall(piece)
        replies = b""
        while len(replies) < 4000:
            replies += complete(tls.read)
        assert replies == b"MN\r\n" * 1000


def test_plain_text_gets_nothing_from_a_tls_port(start, authority):
    daemon = start(*authority.server_flags())
    plain = daemon.connect()
    plain.send("version\r\n")
    assert "VERSION" not in plain.rest()
    await_stat(daemon.connect(tls=authority.client()), "ssl_handshake_errors", 1)


@pytest.mark.parametrize("mode, admitted", [
    (0, [True, True, True]), (1, [True, True, False]), (2, [False, True, False])])
def test_client_certificates(start, authority, stranger, mode, admitted):
    daemon = start(*authority.server_flags(), "-o", f"ssl_verify_mode={mode}")
    certificates = None, authority.issue("client"), stranger.issue("client")
    assert [admits(daemon, authority.client(each)) for each in certificates] == admitted


@pytest.fixture
def stranger(authority, folder):
    (folder / "stranger").mkdir()
    return type(authority)(folder / "stranger")


def test_each_listener_has_its_own_tls_rule(start, authority):
    daemon = start(*authority.server_flags(), "-o", "ssl_session_cache",
                   "-l", "notls:127.0.0.1:0,mtls:127.0.0.1:0")
    default, plain, mutual = daemon.ports()
    anonymous = authority.client()
    assert daemon.connect(plain).ask("mn") == "MN"
    assert admits(daemon, authority.client(authority.issue("client")), mutual)
    assert admits(daemon, anonymous, default)
    session = daemon.connections[-1].socket.session
    assert daemon.connect(default, tls=anonymous, session=session).socket.session_reused
    assert not admits(daemon, anonymous, mutual, session=session)


def test_the_least_tls_version(start, authority):
    older = authority.client()
    older.maximum_version = ssl.TLSVersion.TLSv1_2
    assert admits(start(*authority.server_flags()), older)
    assert not admits(start(*authority.server_flags(), "-o", "ssl_min_version=tlsv1.3"), older)


def test_a_key_that_is_not_the_certificates_is_refused(authority):
    key = authority.issue("other")
    assert str(key) in refusal("-p", "-1", *authority.server_flags(), "-o", f"ssl_key={key}")


@pytest.mark.parametrize("by_signal", [False, True], ids=["refresh_certs", "SIGHUP"])
def test_certificates_are_reloaded_unless_the_new_ones_are_bad(start, authority, by_signal):
    daemon = start(*authority.server_flags("first"))
    early = daemon.connect(tls=authority.client())

    def reload(reply, log_line):
        if by_signal:
            daemon.process.send_signal(signal.SIGHUP)
        else:
            assert early.ask("refresh_certs").startswith(reply)
        daemon.await_log(log_line)
        return name_of_server(daemon.connect(tls=authority.client()))

    (authority.folder / "first.pem").write_text("half written")
    assert reload("SERVER_ERROR", "keeping the old certificates") == "first"
    shutil.copy(authority.issue("second"), authority.folder / "first.pem")
    assert reload("OK", "reloaded the certificates") == "second"
    assert early.ask("mn") == "MN"
