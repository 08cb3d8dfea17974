"""Regular expressions that are compiled at their first use. A hook uses few of those it imports."""

import re
from typing import cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        # Kept as an attribute, so that later uses cost nothing more.
        vars(self)[name] = found = getattr(re.compile(self.pattern, self._flags), name)
        return found


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, for use by its methods. The functions of `re` do not take it."""
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))
