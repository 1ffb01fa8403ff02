"""A slow link: a relay in front of each host's sshd that holds every byte for half a round trip."""

import asyncio
import socket
import threading
from collections import Counter
from contextlib import suppress
from functools import partial

from tests.lab.machine import namespace_of

PORT = 2222


def start(laptop, hosts, round_trip):
    """Returns a running count, by address, of round trips that had to follow one another."""
    listeners, round_trips = {}, Counter()
    for host in hosts:
        with namespace_of(host.machine.pid, "net"):
            listeners[host.address] = socket.create_server((host.address, PORT))
        laptop.write(".ssh/known_hosts", f"[{host.address}]:{PORT} {host.host_key}\n", append=True)

    async def serve():
        for address, listener in listeners.items():
            await asyncio.start_server(partial(_relay, address, round_trip, round_trips), sock=listener)
        await asyncio.Event().wait()

    def run():
        with namespace_of(laptop.machine.pid, "net"):
            asyncio.run(serve())

    threading.Thread(target=run, daemon=True).start()
    return round_trips


async def _relay(address, round_trip, round_trips, reader, writer):
    writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    await asyncio.sleep(round_trip)  # TCP's own handshake
    far_reader, far_writer = await asyncio.open_connection(address, 22)
    # Whatever an end sends is taken to answer the deepest thing that has reached it. TCP's handshake is 1.
    depth = {"client": 1, "host": 1}
    round_trips[address] += 1

    def reach_host(sent_at):
        round_trips[address] += max(sent_at + 1 - depth["host"], 0)
        depth["host"] = max(depth["host"], sent_at + 1)

    await asyncio.gather(
        _carry(reader, far_writer, round_trip / 2, lambda: depth["client"], reach_host),
        _carry(
            far_reader, writer, round_trip / 2, lambda: depth["host"], partial(depth.__setitem__, "client")
        ),
    )


async def _carry(reader, writer, delay, depth, arrive):
    def deliver(data, sent_at):
        arrive(sent_at)
        if not writer.is_closing():
            writer.write(data)

    later = partial(asyncio.get_running_loop().call_later, delay)
    with suppress(ConnectionError):
        while data := await reader.read(1 << 16):
            later(deliver, data, depth())
    later(writer.close)
