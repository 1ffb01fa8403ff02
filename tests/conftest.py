import os

import pytest

from tests.lab import Lab, unmet_need
from tests.local_host import LocalHost


@pytest.fixture
def lab():
    with Lab() as lab:
        yield lab


@pytest.fixture
def box(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}/.local/bin{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("HERMES_OPS_INVENTORY", raising=False)
    monkeypatch.chdir(tmp_path)
    return LocalHost(tmp_path)


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    for item in items:
        if "lab" in item.fixturenames:
            item.add_marker("lab")


def pytest_runtest_setup(item):
    if item.get_closest_marker("lab") and (need := unmet_need()):
        if os.environ.get("CI") == "true":
            pytest.fail(f"{need}, and CI may not skip it", pytrace=False)
        pytest.skip(need)


def pytest_terminal_summary(terminalreporter):
    skipped = [report for report in terminalreporter.stats.get("skipped", []) if "lab" in report.keywords]
    if skipped and (need := unmet_need()):
        terminalreporter.write_line(f"{len(skipped)} lab tests did not run: {need}.", yellow=True, bold=True)
