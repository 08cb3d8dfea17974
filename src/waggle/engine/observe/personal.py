"""Takes what is personal out of a conversation before it is a project's, and keeps that apart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from waggle.capture import thresholds
from waggle.capture.extract.claim import Claim
from waggle.capture.extract.scope_words import PersonalRule, personal_rules
from waggle.engine.core.editor import Editor
from waggle.engine.core.similar import shared_share
from waggle.engine.observe.claim_writer import ClaimWriter
from waggle.engine.observe.extraction import CapturedClaim, Extraction
from waggle.engine.write.memories import LATEST_COMPARED, SAME_TURN
from waggle.engine.write.message_erasure import rewritten
from waggle.engine.write.personal_words import echo_spans, keep_pieces
from waggle.model.records import HOLDING, PERSONAL, Evidence, Memory, Message
from waggle.model.results import Observation
from waggle.stores.protocol import Transaction
from waggle.text.clauses import own_sentences
from waggle.text.gist import is_negated, key_terms
from waggle.text.markers import PERSONAL_MARKER, personal_marker
from waggle.text.spans import Span, merged_spans

_CHARS_COMPARED = 20_000


@dataclass(slots=True)
class PersonalWords:
    """What was taken out of some messages, by the marker that stands in its place."""

    pieces: dict[str, str] = field(default_factory=dict)
    rules: dict[str, PersonalRule] = field(default_factory=dict)
    stated: dict[str, list[str]] = field(default_factory=dict)
    """The ids of the memories that an agent stored for it."""

    def take(
        self,
        text: str,
        spans: Sequence[Span],
        rules: Sequence[PersonalRule],
        stated: Mapping[str, Span],
    ) -> str:
        """Returns the text with markers in place of the spans."""
        markers = {span: personal_marker(text[slice(*span)]) for span in merged_spans(spans)}
        self.pieces |= {marker: text[slice(*span)] for span, marker in markers.items()}
        for (start, end), marker in markers.items():
            self.rules.update((marker, each) for each in rules if start <= each.start < end)
            self.stated[marker] = [key for key, span in stated.items() if start <= span[0] < end]
        return rewritten(text, markers)

    def markers_in(self, text: str) -> list[str]:
        return [each for each in PERSONAL_MARKER.findall(text) if each in self.pieces]


def just_stated(tx: Transaction) -> list[Memory]:
    """Personal memories that an agent stored, whose turn has yet to arrive."""
    latest = tx.list_memories(PERSONAL, HOLDING, limit=LATEST_COMPARED)
    return [each for each in latest if each.origin == "stated" and not each.evidence]


def _says_all_of(sentence: str, content: str) -> bool:
    covered = set(key_terms(content)) <= set(key_terms(sentence))
    return covered and is_negated(sentence) == is_negated(content)


def _stated_spans(
    prompt: Message, answered_at: datetime, stated: Sequence[Memory]
) -> Iterator[tuple[str, Span]]:
    """The sentences for which an agent stored a personal memory.

    Unless that was within the turn, a sentence that is only like it may be the project's own rule.
    """
    text = prompt.text[:_CHARS_COMPARED]
    for memory in stated:
        within = prompt.timestamp <= memory.created_at <= answered_at
        if within or abs(memory.created_at - prompt.timestamp) < SAME_TURN:
            shares = {
                shared_share(text[start:end], memory.content): (start, end)
                for start, end in own_sentences(text)
                if within or _says_all_of(text[start:end], memory.content)
            }
            if (best := max(shares, default=0.0)) >= thresholds.SAME_CLAIM_IN_A_TURN:
                yield memory.id, shares[best]


def without_personal(
    messages: Sequence[Message], stated: Sequence[Memory] = ()
) -> tuple[list[Message], PersonalWords]:
    """Takes out the rules for all of a person's projects, and where the reply repeats them."""
    words, kept = PersonalWords(), []
    taken: dict[str, list[str]] = {}
    for message, after in zip(messages, [*messages[1:], None], strict=False):
        text, rules, stored = message.text, [], {}
        if message.role == "user":
            reply = after if after and after.role == "assistant" else message
            # A named speaker may be anyone.
            rules = [] if message.speaker else personal_rules(text)
            stored = dict(_stated_spans(message, reply.timestamp, stated))
            spans = [*((each.start, each.end) for each in rules), *stored.values()]
            taken[message.session_id] = [text[slice(*each)] for each in spans]
            taken[message.session_id] += [each.content for each in rules]
            # A script's prompt sets no rule for all of a person's projects.
            rules = rules if message.own else []
        else:
            said = taken.get(message.session_id)
            spans = echo_spans(text, said) if said else []
        kept.append(
            replace(message, text=words.take(text, spans, rules, stored)) if spans else message
        )
    return kept, words


def _quoted(twin: Message, piece: str) -> Evidence:
    start = twin.text.find(piece)
    span = (start, start + len(piece))
    return Evidence(twin.session_id, twin.id, *span, piece, twin.role, twin.timestamp)


def _captured_rules(
    twins: Sequence[Message], markers: Mapping[str, Sequence[str]], words: PersonalWords
) -> Iterator[CapturedClaim]:
    """Yields the rules, with a reply's echo as evidence so that it becomes history with them."""
    for at, twin in enumerate(twins):
        reply = [m for m in twins[at + 1 : at + 2] if m.role != "user"]
        echoes = [_quoted(m, words.pieces[each]) for m in reply for each in markers[m.key]]
        for marker in markers[twin.key] if twin.role == "user" else ():
            if rule := words.rules.get(marker):
                claim = Claim(
                    0, rule.node_type, rule.content, 1.0, 0.0, (), rule.reason, plain=True
                )
                own = (each for each in echoes if echo_spans(each.quote, [rule.content]))
                yield CapturedClaim(
                    claim, twin, (_quoted(twin, words.pieces[marker]), *own), applies_to=()
                )


def _join_stated(
    editor: Editor,
    twins: Sequence[Message],
    markers: Mapping[str, Sequence[str]],
    words: PersonalWords,
) -> dict[Evidence, Memory]:
    """Gives the memories that an agent stored during the turn their evidence."""
    joined = {}
    for twin in (each for each in twins if each.role == "user"):
        for marker in markers[twin.key]:
            for memory in editor.tx.memories(words.stated.get(marker, ())).values():
                quoted = _quoted(twin, words.pieces[marker])
                joined[quoted] = editor.change(memory, replace(memory, evidence=(quoted,)))
    return joined


def keep_personal(
    editor: Editor, messages: Sequence[Message], words: PersonalWords, *, capture: bool
) -> Observation:
    """Stores the words that these messages lost, and the rules among them as personal memory."""
    markers = {each.key: words.markers_in(each.text) for each in messages}
    twins = [
        keep_pieces(editor, each, [words.pieces[marker] for marker in markers[each.key]])
        for each in messages
        if markers[each.key]
    ]
    writer, joined = ClaimWriter(editor, PERSONAL), _join_stated(editor, twins, markers, words)
    claims = list(_captured_rules(twins, markers, words)) if capture else []
    for captured in claims:
        if stated := joined.get(captured.evidence[0]):
            writer.take_for_stated(captured.memory(PERSONAL, editor.now), stated, [stated.id])
    new = [each for each in claims if each.evidence[0] not in joined]
    writer.absorb(Extraction(twins, (), new, (), {}))
    return writer.observation(PERSONAL, len(twins), 0)


def with_personal(own: Observation, personal: Observation) -> Observation:
    return replace(
        own,
        stored=own.stored + personal.stored,
        superseded=own.superseded + personal.superseded,
        proposals=own.proposals + personal.proposals,
        challenged=own.challenged + personal.challenged,
    )
