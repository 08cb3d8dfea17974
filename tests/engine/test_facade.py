import ast
from importlib import import_module
from pathlib import Path

import pytest

from waggle import engine


def test_the_facade_gives_at_run_time_just_what_it_declares():
    declared = {
        alias.name: node.module
        for node in ast.walk(ast.parse(Path(engine.__file__).read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("waggle")
        for alias in node.names
    }
    assert sorted(declared) == sorted(" ".join(engine._NAMES_BY_MODULE.values()).split())
    for name, module in declared.items():
        assert getattr(engine, name) is getattr(import_module(module), name)
    with pytest.raises(AttributeError, match="exports no"):
        engine.unknown  # noqa: B018
