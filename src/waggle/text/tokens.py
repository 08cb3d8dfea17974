"""An estimate of a language model's token count that needs no tokenizer."""

import math

# Prose runs at about four characters a token, and JSON full of ids at about three.
_ASCII_CHARS_PER_TOKEN = 3.5


def estimate_tokens(text: str) -> int:
    ascii_chars = len(text.encode("ascii", "ignore"))
    return math.ceil(ascii_chars / _ASCII_CHARS_PER_TOKEN) + len(text) - ascii_chars
