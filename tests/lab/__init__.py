"""Real hosts in Linux namespaces, for tests and benchmarks. See docs/testing.md."""

from tests.lab.lab import Lab
from tests.lab.needs import unmet_need
from tests.lab.waiting import wait_until

__all__ = ["Lab", "unmet_need", "wait_until"]
