"""Taking a conversation in: its messages, its claims, and what they replace."""
