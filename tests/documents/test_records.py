"""Records in reStructuredText and in other languages, and long decisions."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.documents.support import by_start, contents, ingest
from tests.repo.support import command, write
from waggle.exchange.documents.markdown import whole_sentences

RST = """\
{over}0007 Sign webhooks
{under}

Status
******

**Accepted** *2026-02-03*

.. Statuses: Draft, Rejected, Superseded

Context
*******

Customers_ must verify them.

.. _Customers: https://example.com

Decision
********

We sign with ``hmac`` in :class:`Signer`:

.. code-block:: python
   :linenos:

   sign(body)

{more}
"""


@pytest.mark.parametrize("overlined", [False, True])
@pytest.mark.parametrize("mark", "#=-~^+")
def test_a_title_in_any_adornment_and_a_decision_that_ends_in_code(waggle, mark, overlined):
    rule = mark * 18
    ingest({"decisions/0007-a.rst": RST.format(over=f"{rule}\n" * overlined, under=rule, more="")})
    (memory,) = waggle.memories()
    assert memory.content == "Sign webhooks. We sign with `hmac` in Signer: `sign(body)`."
    assert (memory.node_type, memory.reason) == ("decision", "Customers must verify them.")
    assert str(memory.valid_from.date()) == "2026-02-03"


@pytest.mark.parametrize(
    "directive",
    [
        ".. include:: other.txt",
        ".. raw:: html\n   :file: other.txt",
        ".. raw:: html\n\n   <b>Osprey</b>",
        "See:\n\n.. csv-table::\n   :file: other.txt",
    ],
)
def test_a_record_reads_no_other_file(waggle, directive):
    for folder in (".", "decisions"):
        write(f"{folder}/other.txt", "Osprey")
    write("docutils.conf", "[general]\nfile_insertion_enabled: yes\nraw_enabled: yes\n")
    ingest({"decisions/0007-a.rst": RST.format(over="", under="#" * 18, more=directive)})
    (content,) = contents(waggle)
    assert "Osprey" not in content
    assert "other.txt" not in content


def test_sphinx_links_say_what_replaced_a_record(waggle):
    old = "Poll\n####\n\nStatus\n******\n\nSuperseded by :doc:`0007-a`\n"
    new = RST.format(over="", under="#" * 18, more="")
    ingest({"decisions/0002-poll.rst": old, "decisions/0007-a.rst": new})
    assert by_start(waggle, "Poll").superseded_by == (by_start(waggle, "Sign").id,)


def record(title, head):
    return f"# {title}\n\n{head}\n\n## Decision\n\nWe queue them.\n"


@pytest.mark.parametrize(
    ("head", "start"),
    [
        ("Status: Abgelehnt", "Rejected"),
        ("## Status\n\nNicht akzeptiert", "Rejected"),
        ("Status: Noch nicht beschlossen", "Proposed"),
        ("Statut : Rejeté", "Rejected"),
        ("* Estado: Propuesta", "Proposed"),
        ("## Stato\n\nRifiutata", "Rejected"),
        ("Status: Afgewezen", "Rejected"),
        ("Статус: Отклонено", "Rejected"),
        ("状态：已拒绝", "Rejected"),
        ("## 상태\n\n제안됨", "Proposed"),
        ("Status: Hylätty", "Status unknown"),
        ("Status: Akzeptiert", "One."),
        ("## Estado\n\nAceptado", "One."),
        ("状态：已采纳", "One."),
    ],
)
def test_a_status_in_another_language(waggle, head, start):
    ingest({"adr/0001.md": record("One", head)})
    assert (by_start(waggle, start).node_type == "decision") == (start == "One.")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Status: Ersetzt durch ADR-0002", ""),
        ("Ersetzt durch ADR-0002", ""),
        ("Status: Akzeptiert\nErsetzt durch: [ADR-0002](0002.md)", ""),
        ("Status: Durch ADR-0002 abgelöst", ""),
        ("", "Status: Akzeptiert, ersetzt ADR-0001"),
        ("", "Diese Entscheidung ersetzt ADR-0001."),
        ("Statut : Remplacée par ADR-0002", ""),
        ("Estado: Reemplazado por ADR-0002", ""),
        ("Статус: Заменено на ADR-0002", ""),
        ("状态：已被 ADR-0002 取代", ""),
        ("상태: ADR-0002에 의해 대체됨", ""),
    ],
)
def test_a_replacement_in_another_language(waggle, old, new):
    ingest({"adr/0001.md": record("One", old), "adr/0002.md": record("Two", new)})
    assert by_start(waggle, "One").superseded_by == (by_start(waggle, "Two").id,)
    assert "One." not in command("brief").stdout


def test_a_replaced_record_ends_without_its_successor(waggle):
    ingest({"adr/0001.md": record("One", "Ersetzt durch ADR-0002")})
    assert not by_start(waggle, "One").holds


def test_a_long_decision_ends_with_a_sentence(waggle):
    sentence = "Orders wait, e.g. In the queue `a. B`, for 1.5 seconds."
    ingest({"adr/0001.md": record("One", "") + f"{sentence} " * 60})
    assert contents(waggle)[0].endswith(f"{sentence} The record says more.")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 40), min_size=1, max_size=20), st.integers(1, 400))
def test_no_sentence_is_cut(lengths, most):
    sentences = [f"We{' wait' * n}." for n in lengths]
    kept = whole_sentences(" ".join(sentences), most)
    assert kept == " ".join(sentences[: kept.count(".")])
    assert len(kept) <= most or kept == sentences[0]


def test_a_decision_goes_on_in_the_subsections_that_it_announces(waggle):
    text = "# One\n\n## Decision\n\nWe do this:\n\n### Queue\n\nCelery\n\n### Consequences\n\nOps"
    ingest({"adr/0001.md": text})
    assert contents(waggle) == ["One. We do this: Queue: Celery."]


def test_substitutions_do_not_multiply(waggle):
    more = "".join(f".. |a{n}| replace:: |a{n + 1}| |a{n + 1}|\n" for n in range(8))
    more += ".. |a8| replace:: x\n\nUse |a0| now."
    ingest({"decisions/0007-a.rst": RST.format(over="", under="#" * 18, more=more)})
    assert contents(waggle)[0].endswith("`sign(body)`. Use a0 now.")
