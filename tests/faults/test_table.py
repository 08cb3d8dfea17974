import re
from pathlib import Path

HERE = Path(__file__).parent


def test_every_fault_names_tests_that_exist():
    table = (HERE / "README.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (\d+) \| [^|]+ \| (.+) \|$", table, re.MULTILINE)
    assert [int(number) for number, _ in rows] == list(range(1, 47))
    missing = []
    for cell in (cell for _, cells in rows for cell in cells.split("<br>")):
        source = (HERE / re.search(r"\((.+?)\)", cell)[1]).read_text(encoding="utf-8")
        for name in re.findall("`(.+?)`", cell):
            if f"def test_{name}(" not in source and f'test("{name}' not in source:
                missing.append(name)
    assert missing == []
