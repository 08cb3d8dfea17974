"""Every row of docs/limits.md has a case, and the code's numbers."""

import math
import re
import signal
from importlib import import_module
from pathlib import Path

import pytest

from tests.limits.rows import value

ROOT = Path(__file__).parents[2]
APP = ROOT / "apps/mcp/graph-ui/src"
UNITS = {"MB": 10**6, "MiB": 2**20, "KiB": 2**10}
IN_THE_APP = {
    "A private file in a tab": ["private/abhi-file.MOST_BYTES", "private/abhi-file.MOST_EXPANDED"],
    "Its contents": [
        "private/abhi-file.MOST_MEMBERS",
        "private/abhi-file.MOST_RECORDS",
        "private/screening.MOST_NESTING",
    ],
    "A WebMCP result": ["webmcp/budget.TOKEN_BUDGET"],
}


def in_the_app(constant):
    file, name = constant.split(".")
    source = (APP / f"{file}.ts").read_text(encoding="utf-8")
    factors = re.search(rf"const {name} = (.+);", source)[1].split(" * ")
    return math.prod(pow(*map(int, [*each.split(" ** "), 1][:2])) for each in factors)


def test_every_row_has_a_case_and_the_codes_numbers():
    page = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    stated = [
        (what, [float(n.replace(",", "")) * UNITS.get(unit, 1) for n, unit in numbers])
        for what, limit in re.findall(r"^\| (?!What \|)(.+?) \| (.+?) \|", page, re.MULTILINE)
        for numbers in [re.findall(r"(\d+(?:[,.]\d+)*) ?(\w*)", limit)]
    ]
    tried = {
        mark.args[0]: list(map(value, mark.args[1]))
        for file in Path(__file__).parent.glob("test_*.py")
        for test in vars(import_module(f"tests.limits.{file.stem}")).values()
        for mark in getattr(test, "pytestmark", ())
        if mark.name == "limit"
    } | {what: list(map(in_the_app, names)) for what, names in IN_THE_APP.items()}
    assert sorted(stated) == sorted(tried.items())


def test_the_caps_stop_a_blow_up():
    with pytest.raises(MemoryError):
        bytes(4 * 2**30)
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    with pytest.raises(pytest.fail.Exception):
        re.match(r"(a+)+$", "a" * 99 + "b")
