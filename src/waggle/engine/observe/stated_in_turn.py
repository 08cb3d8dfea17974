"""Joins a turn to the memories that the agent stored during it, so that one thing is one memory."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.capture import thresholds
from waggle.engine.core.editor import Editor
from waggle.engine.core.similar import shared_share
from waggle.engine.observe.evidence import quoted_from
from waggle.engine.observe.extraction import CapturedClaim, Extraction
from waggle.engine.write.memories import LATEST_COMPARED, SAME_TURN
from waggle.model.records import HOLDING, Memory, Message
from waggle.text.gist import gist


def _prompt_before(messages: Sequence[Message], memory: Memory) -> Message | None:
    """The prompt of the turn during which the memory was stored."""
    prompts: dict[str, Message] = {}
    for message in messages:
        asked = prompts.get(message.session_id)
        if message.role == "user":
            prompts[message.session_id] = message
        elif asked and asked.timestamp <= memory.created_at <= message.timestamp:
            return asked
    return None


def _claim_for(
    memory: Memory, prompt: Message | None, claims: Sequence[CapturedClaim]
) -> CapturedClaim | None:
    if prompt is None:
        near = (c for c in claims if abs(c.message.timestamp - memory.created_at) < SAME_TURN)
        return next((c for c in near if gist(c.claim.content) == gist(memory.content)), None)
    shares = {
        shared_share(each.claim.content, memory.content): each
        for each in claims
        if each.message.key == prompt.key and not each.claim.withdraws
    }
    best = max(shares, default=0.0)
    return shares[best] if best >= thresholds.SAME_CLAIM_IN_A_TURN else None


def join_stated(
    editor: Editor, project_id: str, extraction: Extraction
) -> dict[str, CapturedClaim | None]:
    """Gives those memories their evidence. Returns the claim that each stands for, by its id."""
    joined: dict[str, CapturedClaim | None] = {}
    for memory in editor.tx.list_memories(project_id, HOLDING, limit=LATEST_COMPARED):
        if memory.origin != "stated" or memory.evidence:
            continue
        prompt = _prompt_before(extraction.messages, memory)
        if captured := _claim_for(memory, prompt, extraction.claims):
            evidence, reason = captured.evidence, memory.reason or captured.claim.reason
        elif prompt:
            evidence, reason = (quoted_from(prompt, memory.content),), memory.reason
            if shared_share(evidence[0].quote, memory.content) < thresholds.SAME_CLAIM_IN_A_TURN:
                continue
        else:
            continue
        paths = memory.applies_to or (captured and captured.applies_to) or ()
        if not editor.may_change(memory):
            reason, paths = memory.reason, memory.applies_to
        editor.change(memory, replace(memory, evidence=evidence, reason=reason, applies_to=paths))
        joined[memory.id] = captured
    return joined
