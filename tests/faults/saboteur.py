#!/usr/bin/python3 -S
"""Stands in for a host's Python, and makes one thing go wrong at one step of the program's work.

A step is any call that changes a file or a process, as Python's audit hooks show them.
~/fault holds the kind and the step's number. ~/steps gets a character for each step.
"""

import errno
import os
import signal
import sys
import time

HOME = os.environ["HOME"]
KIND, AT = open(f"{HOME}/fault").read().split()  # noqa: SIM115
STEPS = os.open(f"{HOME}/steps", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
MAKES = ("open", "os.mkdir", "os.link", "os.symlink")
CHANGES = (*MAKES, "os.rename", "os.remove", "os.rmdir", "os.truncate", "os.kill", "subprocess.Popen")
count, busy = 0, False


def hook(event, arguments):
    global count, busy
    if busy or event not in CHANGES:
        return
    if event == "open" and (not arguments[2] & (os.O_WRONLY | os.O_RDWR) or arguments[0] == os.devnull):
        return
    if event == "open" and isinstance(arguments[0], int):
        return
    count += 1
    os.write(STEPS, b".")
    if (
        KIND == "full"
        and count >= int(AT)
        and event in MAKES
        and not os.path.lexists(arguments[event.endswith("link")])
    ):
        raise OSError(errno.ENOSPC, "No space left on device", str(arguments[0]))
    if count == int(AT) and KIND != "full":
        busy = True
        try:
            strike(event, arguments)
        finally:
            busy = False


def strike(event, arguments):
    if KIND == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    elif KIND == "denied" and event not in ("os.kill", "subprocess.Popen"):
        raise PermissionError(errno.EACCES, "Permission denied", str(arguments[0]))
    elif KIND == "edited":
        for name, line in (("config.yaml", "theirs: kept\n"), (".env", "THEIRS=kept\n")):
            with open(f"{HOME}/.hermes/{name}", "a") as file:
                file.write(line)
    elif KIND == "link":
        os.kill(sshd(), signal.SIGKILL)
    elif KIND != "denied":  # it happens on the controller, so the test does it
        open(f"{HOME}/reached", "w").close()
        while os.path.exists(f"{HOME}/reached"):
            time.sleep(0.005)


def sshd():
    pid = os.getpid()
    while True:
        with open(f"/proc/{pid}/stat") as stat:
            name, _, fields = stat.read().rpartition(")")
        if "sshd" in name:
            return pid
        pid = int(fields.split()[1])


sys.addaudithook(hook)
exec(sys.argv[-1], {"__name__": "__main__"})
