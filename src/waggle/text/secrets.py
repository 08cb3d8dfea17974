"""Takes credentials and `<private>` passages out of text before it is written anywhere."""

import re

REDACTED = "[redacted]"
_JUDGED_CHARS = 200

_PRIVATE = re.compile(r"<private>.*?(?:</private>|\Z)", re.DOTALL | re.IGNORECASE)
_KNOWN_FORMS = re.compile(
    r"""
    -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY[A-Z ]{0,10}-----
      (?:.*?-----END[A-Z ]{0,50}-----|.*)
    | (?<![A-Za-z0-9_-])(?:
        (?:sk|rk)-(?=[A-Za-z_-]{0,60}\d|[a-z_-]{0,60}[A-Z])[A-Za-z0-9_-]{20,}
      | (?:sk|rk|whsec)_(?:live_|test_)?[A-Za-z0-9]{16,}
      | (?:gh[pousr]|hf|npm|gsk|shpat|dop_v1)_[A-Za-z0-9]{20,}
      | (?:github_pat_|glpat-|pypi-AgE|xox[abeprs]-|xapp-|ya29\.|GOCSPX-)[A-Za-z0-9_-]{16,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}
      | AIza[A-Za-z0-9_-]{30,}
      | SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,}
      | eyJ[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]*
    )
    | (?<=hooks\.slack\.com/services/)[A-Za-z0-9/]{20,}
    """,
    re.VERBOSE | re.DOTALL,
)
_URL_PASSWORD = re.compile(r"(://[^\s:/@]{0,200}:)(?![$<{\[])[^\s/]{1,500}(?=@)")
_AUTHORIZATION = re.compile(r"\b((?i:bearer|basic|token)[ \t]+)([A-Za-z0-9._~+/=-]{16,})")
_CURL_USER = re.compile(r"(\s(?:-u|--user)[ =]['\"]?[A-Za-z][\w.@-]{0,100}:)(?![$<{])[^\s'\"]{6,}")
_NAMED = re.compile(
    r"""
    (?P<name>
      (?:pass(?:word|wd|phrase)|[_-](?:pass|pwd)|secret|token|credentials?|パスワード|トークン|APIキー
        |(?:api|access|secret|private|signing|encryption|account|auth|license|master)[_ -]?key
        |(?-i:(?<!PRIMARY|FOREIGN)(?<!CACHE)(?<!SORT)(?<!PUBLIC)(?<!PARTITION)_KEY))
      (?:[_-](?:base|value|prod|dev|test|\d))?
    )
    (?P<link>["'`]?[ \t]{0,8}(?:=>|:=|[=:：＝]|は|(?<=\s)is(?:\ now)?:?\s|(?<=\s))[ \t]{0,8})
    (?:(?P<quote>["'`])(?P<quoted>[^"'`\n]{1,500})(?P=quote)|(?P<bare>[!#-&(-_a-~]{1,4000}))
    """,
    re.VERBOSE | re.IGNORECASE,
)
_REFERENCE = re.compile(
    r"[$<{\[(%*=/~]|\.{1,3}/|\.\.\.|https?:|[A-Z]+(?:_[A-Z0-9]{1,12})+$"
    r"|[A-Za-z_][\w.]*[(\[]|(?:os|self|process|settings|config|env|secrets)\."
    r"|(?i:none|null|true|false|str|string)$"
)


def _looks_random(value: str, shortest: int) -> bool:
    if len(value) < shortest:
        return False
    case_changes = len(re.findall("[a-z][A-Z]", value))
    has_digit_and_letter = re.search(r"\d", value) and re.search("[A-Za-z]{2}|[A-Za-z]\\d", value)
    return bool(has_digit_and_letter) or case_changes >= 4


def _is_secret(value: str, match: re.Match[str]) -> bool:
    """After "=" almost any value is a secret; in a sentence only one that looks random is."""
    link, name = match["link"].strip("\"'` \t"), match["name"]
    is_password = "pass" in name.lower() or name == "パスワード"
    if _REFERENCE.match(value):
        return False
    if link in ("=", ":=", "=>", "＝") or (link == ":" and (match["quote"] or name.isupper())):
        return len(value) >= 4 and (is_password or not value.isdigit() or len(value) > 8)
    if not link:
        return _looks_random(value, 10 if is_password else 16)
    return (is_password and bool(match["quote"])) or _looks_random(value, 7 if is_password else 12)


def _redact_named(text: str) -> str:
    pieces, kept_from, at = [], 0, 0
    while match := _NAMED.search(text, at):
        group = "quoted" if match["quote"] else "bare"
        value = match[group] if match["quote"] else match[group].rstrip(".,;)")
        # What is no secret may still hold one, as in "token API_KEY=…".
        at = match.start(group)
        if _is_secret(value[:_JUDGED_CHARS], match):
            pieces += [text[kept_from:at], REDACTED]
            kept_from = at = at + len(value)
    return "".join([*pieces, text[kept_from:]])


def _credential(match: re.Match[str]) -> str:
    return match[1] + REDACTED if _looks_random(match[2], 16) else match[0]


def redact(text: str) -> str:
    text = _PRIVATE.sub("[private]", text)
    text = _KNOWN_FORMS.sub(REDACTED, text)
    text = _URL_PASSWORD.sub(rf"\1{REDACTED}", text)
    text = _CURL_USER.sub(rf"\1{REDACTED}", text)
    text = _AUTHORIZATION.sub(_credential, text)
    return _redact_named(text)
