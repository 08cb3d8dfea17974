"""The numbers that capture's verdicts turn on. `python -m training.evaluate` scores them."""

# A prompt's chance of settling something.
MAY_SETTLE = 0.215
"""From here the prompt hook asks the agent to store what was settled."""

# A plain statement.
WORDING = 0.15
EXPLICIT_WORDING = 0.1
"""The least chance that a sentence in a stating form, or an explicit one, is worded to last."""
WORDING_OF_A_WISH = 0.75
"""The same for "the button should …", which far more often asks for a feature."""
PLAIN = 0.015
"""Unless it is explicit, that chance times its chance of lasting where it was said."""
SETTLING_SHARE = 0.6
"""How much the whole message's log-odds of settling something add to its sentence's."""
PLAIN_REASON = 0.85
"""The next sentence is a plain statement's reason only if the tagger is this sure."""
LONGEST_STATEMENT_BYTES = 300
MOST_CLAIMS_A_MESSAGE = 40

# The tagger's chances for a clause.
CLAIM = 0.4
"""From here a claim is noticed. Below it, only if it clearly replaces a memory."""
MOST_NOTICED_A_MESSAGE = 4
POSSIBLE_CLAIM = 0.03
POSSIBLE_CLAIM_IN_A_LONG_MESSAGE = 0.25
CLAUSES_OF_A_SHORT_MESSAGE = 3
CLAIM_AND_REPLACEMENT = 0.97
"""A possible claim is kept if its chance and that of its replacing something add up to this."""
EXPONENT_WITHOUT_VECTORS = 0.8
"""Without vectors the tagger is less sure of claims that are as good."""
JOINS_A_CLAIM = 0.3
STANDS_ALONE = 0.6
CONTINUES = 0.12
CONTINUES_ACROSS_SENTENCES = 0.5
REASON = 0.25
FARTHEST_REASON = 3
RETRACTS = 0.35
ACCEPTS = 0.33
ACCEPTS_BY_NAME = 0.03
LIKELY_OFFER = 0.4
POSSIBLE_OFFER = 0.12
ECHO = 0.3
ECHO_MARGIN = 0.25

# The judge's chance that a claim replaces an earlier one.
REPLACES = 0.45
CHALLENGES = 0.3
REPLACES_ESTABLISHED = 0.85
"""Also needs a plain statement, and a subject in common."""
CHALLENGES_ESTABLISHED = 0.4
REPLACES_A_SECOND = 0.8
CHALLENGES_A_SECOND = 0.5
REPLACES_WHAT_IT_NAMES = 0.15
SAYS_THE_SAME = 0.6
NO_LONGER_A_SUPPORT = 0.7
"""A reason may name what it rests on, or what it replaces. From here it is the latter."""


# The share of their terms that two wordings have in common.
SAME_CLAIM_IN_A_TURN = 0.4
"""From here a claim is what the agent or a reader has put in its own words."""
