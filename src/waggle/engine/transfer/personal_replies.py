"""Keeps out of a project's export what its replies repeat of personal memory."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.engine.transfer.bundle import Bundle, realigned
from waggle.engine.write.personal_repeats import PersonalRepeats
from waggle.model.records import Evidence, Memory


def without_personal_repeats(bundle: Bundle, personal: Sequence[Memory]) -> Bundle:
    """One project's bundle without those sentences, in its replies and in quotes from them."""
    if not personal:
        return bundle
    repeats = PersonalRepeats(personal, bundle.memories)
    messages = [
        each if each.role == "user" else replace(each, text=repeats.hidden(each.text))
        for each in bundle.messages
    ]
    changed = {
        new.key: new.text
        for old, new in zip(bundle.messages, messages, strict=True)
        if new.text != old.text
    }

    def requoted(evidence: Evidence) -> Evidence:
        if evidence.role == "user":
            return evidence
        if (text := changed.get(evidence.message_key)) is not None:
            return realigned(evidence, text)
        # Its message may be outside the selection.
        is_repeat = repeats.hidden(evidence.quote) != evidence.quote
        return realigned(evidence, "") if is_repeat else evidence

    return replace(
        bundle,
        messages=messages,
        memories=[replace(m, evidence=tuple(map(requoted, m.evidence))) for m in bundle.memories],
        proposals=[replace(p, evidence=tuple(map(requoted, p.evidence))) for p in bundle.proposals],
    )
