"""Reads the cases. `secrets.test.ts` in the browser app fills in the same characters."""

import re
import string
from pathlib import Path
from typing import NamedTuple

_MIXED = string.ascii_letters + string.digits
_ALPHABETS = {
    "a": _MIXED,
    "b": _MIXED + "+/",
    "u": _MIXED + "-_",
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + string.digits,
    "h": "0123456789abcdef",
    "H": "0123456789ABCDEF",
    "d": string.digits,
}


class Case(NamedTuple):
    text: str
    secrets: list[str]

    def leaks_from(self, stored):
        """Whether four characters in a row are left of a secret, beyond those around it."""
        around = self.text
        for each in self.secrets:
            around = around.replace(each, "\0")
        pieces = (each[at : at + 4] for each in self.secrets for at in range(len(each) - 3))
        kept = re.sub(r"\[redacted]", "\0", stored)
        return any(piece in kept and piece not in around for piece in pieces)


def cases(name, seed=1):
    state = seed

    def characters(found):
        nonlocal state
        alphabet, drawn = _ALPHABETS[found[1]], ""
        for _ in range(int(found[2])):
            state = state * 48271 % 2147483647
            drawn += alphabet[state % len(alphabet)]
        return drawn

    text = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8")
    text = text.replace("‹uuid›", "‹h8›-‹h4›-‹h4›-‹h4›-‹h12›").replace("‹›", "")
    lines = re.sub(r"‹(\w)(\d+)›", characters, text).splitlines()
    return [
        Case(re.sub("[⟦⟧]", "", line), re.findall("⟦([^⟧]*)⟧", line))
        for line in (each.replace("⏎", "\n") for each in lines)
    ]
