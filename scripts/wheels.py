"""Checks that Waggle installs without a compiler on each system that the manual names."""

import os
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parent.parent / "pyproject.toml"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
SYSTEMS = {
    "x86_64-manylinux_2_28": ("", PYTHONS),
    "aarch64-manylinux_2_28": ("", PYTHONS),
    "x86_64-apple-darwin": ("13.0", PYTHONS),
    "aarch64-apple-darwin": ("14.0", PYTHONS),
    "x86_64-pc-windows-msvc": ("", PYTHONS),
    "aarch64-pc-windows-msvc": ("", PYTHONS[1:]),
}


def resolved(system: str, python: str, *options: str) -> set[str]:
    """The pinned packages. Unlike pip, uv reads the markers for the system that it is given."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-header"]
    target = ["--python-platform", system, "--python-version", python, "--python", sys.executable]
    oldest_macos = {"MACOSX_DEPLOYMENT_TARGET": macos} if (macos := SYSTEMS[system][0]) else {}
    done = subprocess.run(
        [*command, "--no-annotate", *target, *options, str(PROJECT)],
        env=os.environ | oldest_macos,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return set(done.stdout.split())


def main() -> int:
    failed = False
    for system, (_, pythons) in SYSTEMS.items():
        for python in pythons:
            chosen = resolved(system, python)
            compiled = chosen - resolved(system, python, "--only-binary", ":all:")
            by_meaning = any(each.startswith("onnxruntime==") for each in chosen)
            verdict = f"compiles {', '.join(sorted(compiled))}" if compiled else "wheels only"
            print(f"{system}, Python {python}: {verdict}{'' if by_meaning else '; keywords only'}")
            failed |= bool(compiled)
    return failed


if __name__ == "__main__":
    sys.exit(main())
