import threading
from contextlib import suppress

import pytest

from hermes_ops.inventory.declared import Rollout
from hermes_ops.model.errors import Skipped
from hermes_ops.operations.rollout import Turnstile


def reached(rollout, failing="", idle=""):
    """The hosts that get their turn, of a to h."""
    turnstile, entered = Turnstile(list("abcdefgh"), rollout), []

    def visit(name):
        with suppress(Skipped):
            if name not in idle:
                turnstile.enter(name, print)
                entered.append(name)
        turnstile.leave(name, name not in failing)

    threads = [threading.Thread(target=visit, args=[name]) for name in "hgfedcba"]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    return "".join(sorted(entered))


@pytest.mark.parametrize(
    ("rollout", "failing", "idle", "expected"),
    [
        (Rollout(), "a", "", "abcdefgh"),
        (Rollout(canary=1), "", "", "abcdefgh"),
        (Rollout(canary=2), "b", "", "ab"),
        (Rollout(canary=1), "c", "ab", "c"),
        (Rollout(serial=(4,), max_fail_percentage=50), "ab", "", "abcdefgh"),
        (Rollout(serial=(4,), max_fail_percentage=49), "ab", "", "abcd"),
        (Rollout(serial=(1, "25%")), "b", "", "abcdefgh"),
        (Rollout(serial=(1, "25%")), "de", "", "abcde"),
    ],
)
def test_a_rollout_gets_as_far_as_its_first_bad_batch(rollout, failing, idle, expected):
    assert reached(rollout, failing, idle) == expected
