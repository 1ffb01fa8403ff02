import os
import socket

import pytest

from hermes_ops.model.address import Address
from hermes_ops.onhost import network, processes

pytestmark = pytest.mark.skipif(not processes.has_proc(), reason="reads /proc")


def test_a_descriptor_that_closes_while_it_is_read_hides_no_listener(monkeypatch):
    readlink = os.readlink
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket() as passing:
        link = f"/fd/{passing.fileno()}"

        def close_first(path):
            if path.endswith(link):
                passing.close()
            return readlink(path)

        monkeypatch.setattr(os, "readlink", close_first)

        assert Address(*listener.getsockname()) in network.sockets(os.getpid())
        assert passing.fileno() == -1


def test_a_busy_hosts_other_connections_hide_no_listener(monkeypatch, tmp_path):
    row = "0: {} 00000000:0000 {} 00000000:00000000 00:00000000 00000000 0 0 {}"
    others = (row.format("0100007F:0050", "06", 0).ljust(149) + "\n") * 40_000
    for folder in ("self/stat", "7/net", "7/fd"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "7/fd/3").symlink_to("socket:[55]")
    heading = "sl local_address rem_address st tx_queue rx_queue tr tm->when retrnsmt uid timeout inode"
    (tmp_path / "7/net/tcp").write_text(f"{heading}\n{row.format('0100007F:21C2', '0A', 55)}\n{others}")
    monkeypatch.setattr(processes, "PROC", str(tmp_path))

    assert network.sockets(7) == [Address("127.0.0.1", 8642)]


@pytest.mark.lab  # for IPv6
@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_a_listener_of_either_family_is_found_among_other_sockets(host):
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(socket.AF_UNIX), socket.create_server((host, 0), family=family) as listener:
        assert Address(*listener.getsockname()[:2]) in network.sockets(os.getpid())
