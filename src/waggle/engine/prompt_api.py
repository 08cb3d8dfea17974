"""The reads that the prompt hook needs. It imports neither search nor the brief."""

from waggle.engine.read import for_prompt
from waggle.engine.why_api import WhyWaggle


class PromptWaggle(WhyWaggle):
    knows_more = for_prompt.knows_more
    bearing_on = for_prompt.bearing_on
