"""From a claim and its rivals to verdicts: it replaces one, may do so, or says the same."""
