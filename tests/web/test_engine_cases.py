"""Runs the cases that the browser's private copy runs too, against the Python engine."""

import json
from pathlib import Path

import pytest

from waggle.exchange.abhi.pack import pack

SHARED = json.loads(Path(__file__).with_name("engine_cases.json").read_text(encoding="utf-8"))
PROJECT = {"project_id": "shop"}


def perform(client, step, names):
    record_id = names.get(step.get("id"), step.get("id"))
    if step["do"] == "detail":
        return client.get("/api/graph/nodes", params={"id": record_id}).json()
    proposal = f"proposals/{record_id}"
    path, body = {
        "brief": ("project-brief", PROJECT),
        "recall": ("recall-memory", PROJECT | {"query": step.get("query"), "limit": 1}),
        "propose": ("proposals", PROJECT | step.get("change", {})),
        "review": (f"{proposal}/review", step.get("verdict")),
        "apply": (f"{proposal}/apply", PROJECT),
    }[step["do"]]
    result = client.post(f"/api/webmcp/{path}", json=body).json()
    return {"error": result["error"]["code"]} if "error" in result else result


def check(result, expected, names):
    if isinstance(expected, dict):
        assert ("error" in result) == ("error" in expected), result
        for name, each in expected.items():
            check(result[name], each, names)
    elif isinstance(expected, list):
        for found, each in zip(result, expected, strict=True):
            check(found, each, names)
    elif str(expected).startswith("$"):
        assert result == names.setdefault(expected, result)
    else:
        assert result == expected


@pytest.mark.parametrize("case", SHARED["cases"])
def test_rules(client, case):
    data, _ = pack({}, {"nodes": SHARED["nodes"], "edges": SHARED["edges"]})
    assert client.post("/api/graph/import", content=data).status_code == 200
    names = {}
    for step in SHARED["cases"][case]:
        check(perform(client, step, names), step["expect"], names)
