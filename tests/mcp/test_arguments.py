"""Every tool takes its arguments as clients really send them."""

import json

import pytest

from waggle import WaggleError
from waggle.mcp.server import offered_tools

TOOLS = offered_tools("all")


def example(schema):
    match schema:
        case {"enum": [*_, last]}:
            return last
        case {"type": "array"}:
            return [example(schema["items"])]
        case {"type": "object"}:
            return {name: example(each) for name, each in schema["properties"].items()}
    return {"integer": 5, "number": 0.5, "boolean": True, "string": '{"k":1}'}[schema["type"]]


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_json_text_is_the_value_but_text_stays_text(tool):
    native = example(tool.listing()["inputSchema"])
    as_text = {k: v if isinstance(v, str) else f" {json.dumps(v)} " for k, v in native.items()}
    assert tool.parse(as_text).model_dump() == tool.parse(native).model_dump()
    for name, value in native.items():
        if isinstance(value, str):
            assert getattr(tool.parse(as_text), name) == value
            continue
        for broken in ("[db", "1,500", "[" * 100_000):
            with pytest.raises(WaggleError, match=name):
                tool.parse(native | {name: broken})
