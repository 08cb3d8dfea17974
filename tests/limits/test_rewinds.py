"""How far back hooks and `ingest` follow a conversation."""

from tests.clients import past
from tests.clients.support import stored
from tests.faults.claude_session import ClaudeSession
from tests.limits.rows import row, value
from waggle.exchange.transcripts.files import latest_rounds


@row("Prompts that a rewind takes back", "exchange.transcripts.pairing.REWIND_PROMPTS")
def test_a_long_rewind(tmp_path):
    def rewound(prompts):
        session = ClaudeSession(tmp_path / f"{prompts}.jsonl", hooks=False)
        for number in range(prompts + 1):
            session.turn(f"Prompt {number}.")
        session.rewind(prompts)
        session.turn("Again.")
        return sum(each.rewound for each in latest_rounds(session.path))

    most = value("exchange.transcripts.pairing.REWIND_PROMPTS")
    assert (rewound(most), rewound(most + 1)) == (most, 0)


@row("The end of a transcript that a hook reads", "exchange.transcripts.files._TAIL_BYTES")
def test_a_dialog_before_much_output_waits_for_ingest(waggle, tmp_path):
    session = ClaudeSession(tmp_path / "one.jsonl", hooks=True)
    session.ask("Design it.")
    session.answer("Which queue?", "Redis")
    session.tool("Read", {}, "x" * value("exchange.transcripts.files._TAIL_BYTES"))
    session.reply("Built.")
    session.end()
    assert stored(waggle) == ["Design it.", "Built."]
    session.ingest()
    assert "> Which queue?\nRedis" in stored(waggle)


@row(
    "Messages of an OpenCode conversation that a hook reads",
    "exchange.transcripts.files._LATEST_MESSAGES",
)
def test_a_hook_reads_only_the_end_of_opencodes_conversation(home, tmp_path):
    most = value("exchange.transcripts.files._LATEST_MESSAGES")
    path = past.opencode(home, tmp_path, *(f"Message {n}." for n in range(most + 2)))
    assert latest_rounds(path)[0].typed == "Message 2."
