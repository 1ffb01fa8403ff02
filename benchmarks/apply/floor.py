"""The least that any tool could do: one SSH connection and one Python process a host, reading the files.

Usage: floor.py cold|kept HOST...
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

PROGRAM = b"""
import json
folders = (".hermes", ".hermes/profiles/coder", ".hermes/profiles/ops")
print(json.dumps([open(f"{f}/{n}").read() for f in folders for n in ("config.yaml", ".env", "SOUL.md")]))
"""
PYTHON = "python3 -I -S -"


def kept(host):
    sharing = ["-oControlMaster=auto", "-oControlPersist=60", "-oControlPath=/tmp/floor-%n"]
    return subprocess.run(["ssh", *sharing, host, PYTHON], input=PROGRAM, stdout=subprocess.PIPE).stdout


def cold(host):
    settings = config.lookup(host)
    link = socket.create_connection((settings["hostname"], int(settings.get("port", 22))))
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    transport = paramiko.Transport(link)
    transport.connect(username=settings["user"], pkey=key)
    session = transport.open_session()
    session.exec_command(PYTHON)
    session.sendall(PROGRAM)
    session.shutdown_write()
    return session.makefile().readline()


how, *hosts = sys.argv[1:]
if how == "cold":
    import socket

    import paramiko

    config = paramiko.SSHConfig.from_path(os.path.expanduser("~/.ssh/config"))
    key = paramiko.PKey.from_path(os.path.expanduser("~/.ssh/id_ed25519"))
with ThreadPoolExecutor(len(hosts)) as pool:
    replies = list(pool.map(cold if how == "cold" else kept, hosts))
sys.exit(not all(replies))
