"""Caps that stop a blow-up. They are far above what any case needs, and time nothing."""

import re
import signal
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

from tests.limits.rows import FULL

MEMORY_BYTES = (3 if FULL else 1) * 2**30
SECONDS = 1200 if FULL else 90


def _too_long(*_):
    pytest.fail(f"The case ran for over {SECONDS} s.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """The cap on memory counts from what the process has now. Its children inherit it."""
    if sys.platform != "linux":
        pytest.skip("needs Linux's limit on a process's data")
    import resource

    status = Path("/proc/self/status").read_text(encoding="utf-8")
    used = int(re.search(r"VmData:\s*(\d+)", status)[1]) * 1024
    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (used + MEMORY_BYTES, before[1]))
    handler = signal.signal(signal.SIGALRM, _too_long)
    signal.alarm(SECONDS)
    try:
        return (yield)
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
        signal.alarm(0)
        signal.signal(signal.SIGALRM, handler)


@pytest.fixture
def lowered(monkeypatch):
    """Sets a constant to a value that is quick to reach, and returns the value that holds."""

    def lower(constant, value):
        if not FULL:
            monkeypatch.setattr(f"waggle.{constant}", value)
        return resolve_name(f"waggle.{constant}")

    return lower
