"""The evidence for a memory that was read from a file."""

from pathlib import Path

import pytest

from waggle.exchange.documents.ingest import ingest_documents

RECORD = """# 1. Queue the mail

## Status

Accepted

## Context

Checkout waits for the mail server, which is
slow at noon.

## Decision

We will send all mail through **RabbitMQ**, as [its guide](guide.md) describes.

## Consequences

One more service to run.
"""


@pytest.fixture
def record():
    path = Path("adr/0001-queue.md")
    path.parent.mkdir()
    path.write_text(RECORD)
    return path


@pytest.fixture
def passages(client, waggle, record):
    ingest_documents(waggle, [record])
    (memory,) = waggle.memories()

    def read():
        detail = client.get("/api/graph/nodes", params={"id": memory.id}).json()
        return [(each["text"], each["cited"]) for each in detail["passages"]]

    return read


def test_a_record_is_quoted_as_it_is_written(passages):
    assert passages() == [
        ("# 1. Queue the mail", True),
        ("## Context", False),
        ("Checkout waits for the mail server, which is\nslow at noon.", True),
        ("## Decision", False),
        ("We will send all mail through **RabbitMQ**, as [its guide](guide.md) describes.", True),
    ]


def test_a_secret_beside_the_quoted_words_is_redacted(passages, record):
    record.write_text(RECORD.replace("noon.", "noon. Use amqp://app:not-a-real-one@mq."))
    assert "amqp://app:[redacted]@mq" in passages()[2][0]


def test_a_link_out_of_the_repository_is_not_followed(passages, record, tmp_path):
    record.symlink_to(record.rename(tmp_path / "outside.md"))
    assert passages() == []
