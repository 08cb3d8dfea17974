"""The parts of a secret or a private passage that would give it away if they were said again."""

import re
from base64 import b64encode
from collections.abc import Iterator
from functools import cache
from urllib.parse import quote, unquote

from waggle.embedding.glossary import glossary
from waggle.text.markers import PRIVATE, REDACTED
from waggle.text.secrets import Redaction, redaction
from waggle.text.secrets.detection import plain
from waggle.text.terms import content_terms, is_stop_word, word_terms

_STOCK_PASSWORDS = frozenset(
    """admin root test testing guest user demo local localhost development default postgres
    postgresql mysql mariadb redis mongo mongodb neo4j oracle rabbitmq minio elastic grafana
    keycloak airflow docker ubuntu vagrant""".split()  # noqa: SIM905
)
_TAG = re.compile(r"< ?/? ?private ?>", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?;]\s|[\n。]")
_WORD = re.compile(r"[A-Za-z0-9À-ɏЀ-ӿ]+(?:[._@+/:-][A-Za-z0-9À-ɏЀ-ӿ]+)*")
_JAPANESE_WORD = re.compile("[\u30a1-\u30fa\u30fc]{3,}|[\u3005\u3400-\u9fff]{2,}")
_LONG_RUN = re.compile(r"[A-Za-z0-9+/=]{16,}")
_SETTING_VALUE = re.compile(r"""(?:[=/]|: )["']?([A-Za-z]+)\b""")
_PHONE_OR_CARD = re.compile(r"\d(?:[ -]?\d){6,20}")
_SHORTEST_SECRET = 4
_SHORTEST_SENTENCE = 16


@cache
def _everyday_terms() -> frozenset[str]:
    return frozenset(content_terms(" ".join(set(glossary("japanese").values()))))


def _of_secret(value: str, settings: set[str]) -> Iterator[str]:
    """Yields a secret's spellings, unless it is just a word, like "postgres" or a user's name."""
    word = value.lower()
    if word in _STOCK_PASSWORDS or word in settings:
        return
    if sum(map(str.isalnum, value)) >= _SHORTEST_SECRET:
        yield from (value, unquote(value), quote(value, safe="", errors="replace"))
        yield from _LONG_RUN.findall(value)
        # As in a Kubernetes secret, made with `echo` or without its line end.
        for each in (value, f"{value}\n"):
            yield b64encode(each.encode(errors="replace")).decode()


def _is_revealing(word: str, opens_sentence: bool) -> bool:
    """Whether it is a number, an address, a name or a rare word."""
    if len(word) < 3 or is_stop_word(word):
        return False
    if word.isdigit():
        return len(word) > 3
    if re.search(r"[\d.@/_]", word) or (word[0].isupper() and not opens_sentence):
        return True
    return not all(_everyday_terms().issuperset(word_terms(each)) for each in word.split("-"))


def _of_passage(passage: str, said_openly: set[str]) -> Iterator[str]:
    passage = _TAG.sub(" ", plain(passage)).strip()
    if sum(map(str.isalnum, passage)) >= (3 if passage.isascii() else 2):
        yield from () if is_stop_word(passage) else [passage]
    yield from redaction(passage).secrets
    yield from _PHONE_OR_CARD.findall(passage)
    for sentence in _SENTENCE_END.split(passage):
        if len(sentence) >= _SHORTEST_SENTENCE:
            yield sentence
        for at, word in enumerate(_WORD.findall(sentence)):
            parts = [each for each in re.split("[.@/:]", word) if not each.isdigit()]
            yield from (
                each
                for each in {word, *(part for part in parts if len(part) > 4)}
                if each.lower() not in said_openly and _is_revealing(each, opens_sentence=not at)
            )
    yield from (
        each
        for each in _JAPANESE_WORD.findall(passage)
        if each not in said_openly and each not in glossary("japanese")
    )


def revealing_values(redacted: Redaction) -> Iterator[tuple[str, str]]:
    """Yields each revealing value with the marker that is to stand for it."""
    if redacted.secrets:
        settings = {each.lower() for each in _SETTING_VALUE.findall(redacted.text)}
        for secret in set(redacted.secrets):
            yield from ((each, REDACTED) for each in _of_secret(plain(secret), settings))
    if redacted.private:
        text = plain(redacted.text).lower()
        said_openly = {*_WORD.findall(text), *_JAPANESE_WORD.findall(text)}
        for passage in set(redacted.private):
            yield from ((each, PRIVATE) for each in _of_passage(passage, said_openly))
