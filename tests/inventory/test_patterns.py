"""--limit takes Ansible's patterns."""

import pytest

from hermes_ops.inventory.mistakes import InventoryError
from hermes_ops.inventory.patterns import select


@pytest.fixture
def selected(loaded):
    inventory = loaded("""
        web: {hosts: {"w[1:3]": }}
        prod: {hosts: {w1: , db: , "fd00::1": }}
        """)
    return lambda pattern: " ".join(host.name for host in select(inventory, pattern))


@pytest.mark.parametrize(
    ("pattern", "hosts"),
    [
        (None, "w1 w2 w3 db fd00::1"),
        ("db, w2", "w2 db"),
        ("web:db", "w1 w2 w3 db"),
        ("web:&prod", "w1"),
        ("!prod:web", "w2 w3"),
        ("!web", "db fd00::1"),
        ("w?,nothing*", "w1 w2 w3"),
        ("pro*", "w1 db fd00::1"),
        ("~(db|w[23])", "w2 w3 db"),
        ("web[0:1]:db", "w1 w2 db"),
        ("web[1:]", "w2 w3"),
        ("web[-1]", "w3"),
        ("fd00::1", "fd00::1"),
    ],
)
def test_patterns(selected, pattern, hosts):
    assert selected(pattern) == hosts


def test_names_from_a_file(selected, tmp_path):
    (tmp_path / "retry").write_bytes(b"\xef\xbb\xbfw2\r\n\r\ndb\r\n")
    assert selected(f"@{tmp_path}/retry") == "w2 db"


@pytest.mark.parametrize(
    ("pattern", "wanted"),
    [
        ("all:!prd", "no host or group is named 'prd'. Did you mean \"prod\""),
        ("web:&db", "matches no host"),
        ("web[7]", "matches no host"),
        ("", "matches no host"),
        ("~(", "is not a regular expression"),
        ("@absent", "absent: cannot be read"),
    ],
)
def test_no_match_is_an_error(selected, pattern, wanted):
    with pytest.raises(InventoryError, match=wanted):
        selected(pattern)
