"""No process dies because it ends while a background thread is in the model."""

import subprocess
import sys

import pytest

from tests.support import cleared_environment, run
from waggle.settings import DEFAULT_MODEL

LOADING = """
import sys, time
from waggle import Waggle
Waggle().models.get(patience=0)
while {module!r} not in sys.modules:
    time.sleep(0.001)
time.sleep({later})
"""
EMBEDDING = """
import threading, time
from waggle import Waggle
model = Waggle().model()
def work():
    while True:
        model.embed([["Orders are stored in Postgres."]])
threading.Thread(target=work, daemon=True).start()
time.sleep(0.1)
"""
MOMENTS = [("tokenizers", 0), *(("onnxruntime", later) for later in (0, 0.03, 0.08, 0.15))]


@pytest.mark.parametrize(
    "script",
    [*(LOADING.format(module=module, later=later) for module, later in MOMENTS), EMBEDDING],
    ids=[*map(str, MOMENTS), "embedding"],
)
def test_a_program_ends_quietly(real_model, script):
    environment = cleared_environment(WAGGLE_MODEL=DEFAULT_MODEL)
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=environment, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_a_command_that_does_not_wait_for_the_model_ends_quietly(real_model):
    hurried = {"WAGGLE_MODEL": DEFAULT_MODEL, "WAGGLE_STARTUP_MODE": "fast"}
    assert run("remember", "The cache is Redis.", **hurried).stderr == ""
    assert run("search", "cache", **hurried).stderr == ""
