import os
import socket

import pytest

from hermes_ops.model.address import Address
from hermes_ops.onhost import network, processes


@pytest.mark.skipif(not processes.has_proc(), reason="reads /proc")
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
