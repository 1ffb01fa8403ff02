"""Our reading of known_hosts, against `ssh-keygen -F`."""

import base64
import hmac
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hermes_ops.connection.known_hosts import keys_in

pytestmark = pytest.mark.lab  # for ssh-keygen

KEY = "ssh-ed25519 " + base64.b64encode(b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes(32)).decode()
NAMES = ["vps", "vps.example.net", "[vps]:2222", "10.0.0.1", "10.0.0.10", "v"]
PATTERNS = [
    *NAMES,
    "VPS",
    "*",
    "v?s",
    "*.example.net",
    "[*]:2222",
    "[vps]",
    "10.0.0.?",
    "!vps",
    "!*.net",
    "!10.*",
]


def hashed(name):
    salt = bytes(range(20))
    return "|1|" + "|".join(
        base64.b64encode(part).decode() for part in (salt, hmac.digest(salt, name.encode(), "sha1"))
    )


hosts = st.sampled_from(NAMES).map(hashed) | st.lists(st.sampled_from(PATTERNS), min_size=1, max_size=3).map(
    ",".join
)
lines = st.tuples(
    st.sampled_from(["", "", " ", "\t", "#", "# ", "@revoked ", "@cert-authority "]),
    hosts,
    st.sampled_from([" ", "\t", "  "]),
    st.just(KEY),
    st.sampled_from(["\n", " a note\n", "\r\n", "\n\n"]),
).map("".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(lines, max_size=6).map("".join), st.sampled_from(NAMES))
@example(f"vps {KEY}\n@revoked * {KEY}\n", "vps")
@example(f"*,!vps {KEY}\n", "vps")
def test_the_same_keys_are_found(tmp_path_factory, text, name):
    file = tmp_path_factory.getbasetemp() / "known_hosts"
    file.write_bytes(text.encode())
    said = subprocess.run(["ssh-keygen", "-F", name, "-f", file], capture_output=True, text=True).stdout
    theirs = [line.split() for line in said.splitlines() if line.strip() and not line.startswith("#")]

    ours = keys_in(str(file), name)

    assert [key.marker for key in ours] == [words[0] if words[0][0] == "@" else "" for words in theirs]
    assert all(f"{key.type} {key.base64}" == KEY for key in ours)


@pytest.mark.parametrize("text", ["vps\n", f"|1|bad {KEY}\n", f"|1|!|! {KEY}\n", "\xff\0\n"])
def test_a_damaged_line_names_no_host(tmp_path, text):
    (tmp_path / "file").write_text(text)

    assert keys_in(str(tmp_path / "file"), "vps") == []
