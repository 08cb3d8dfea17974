"""Puts a record's fixed words into English, so that one reader serves many languages.

Japanese, whose verb comes last, is in `japanese.py`.
"""

import re
from collections.abc import Mapping
from unicodedata import normalize

from waggle.exchange.documents import japanese
from waggle.exchange.documents.markdown import LINK

# German, Dutch, Swedish, French, Spanish, Portuguese, Italian, Polish, Russian, Chinese, Korean.
_NAMES = {
    "title": "titel|titre|título|titolo|tytuł|название|заголовок|标题|標題|제목",
    "status": "zustand|statut|état|estado|estatus|situação|stato|статус|状态|狀態|상태",
    "date": "datum|fecha|data|дата|日期|날짜|일자",
    "context": "kontext|kontext und problemstellung|hintergrund|achtergrond|bakgrund|contexte"
    "|contexto|contesto|kontekst|контекст|上下文|맥락|배경",
    "decision": "entscheidung|beschluss|besluit|beslissing|beslut|décision|decisión|decisão"
    "|decisione|decyzja|решение|决策|决定|決策|결정(?: 사항)?",
    "rationale": "begründung|motivatie|motivering|justificación|justificativa|motivazione"
    "|uzasadnienie|обоснование|原因|근거|이유",
    "consequences": "konsequenzen|folgen|gevolgen|konsekvenser|conséquences|consecuencias"
    "|consequências|conseguenze|konsekwencje|последствия|后果|影响|결과",
}
_REPLACED = (
    r"ersetzt|abgelöst|vervangen|ersatt|remplacée?|(?:reemplazad|sustituid|substitu[ií]d)[oa]"
    r"|sostituit[oa]|zastąpion[aey]|замен[её]н[оа]?"
)
_REFERENCE = r"(?:⟦[^⟦⟧]*⟧|(?:[A-Za-z]{1,8}[-_ #]{0,2})?\d{1,5}[\w.-]{0,80}?)"
_ACCEPTED = (
    r"akzeptiert|angenommen|beschlossen|genehmigt|entschieden|geaccepteerd|aanvaard|goedgekeurd"
    r"|accepterad|godkänd|(?:accept|approuv|adopt|valid)ée?|(?:aceptad|aprobad|aprovad|aceit)[oa]"
    r"|(?:accettat|approvat)[oa]|zaakceptowan[aey]|przyjęt[aey]|принят[оа]?|утвержд[её]н[оа]?"
    r"|已?(?:接受|采纳|採納|批准|通过)|(?:승인|채택|수락)됨?"
)
_STATUSES = {
    "superseded_by": rf"(?:{_REPLACED}) (?:durch|von|door|av|par|por|pel[oa]|da(?:ll')?|przez|на)"
    r"|замен[её]н[оа]?(?= +[A-Z⟦\d])",
    "supersedes": r"(?:ersetzt|vervangt|ersätter|remplace|(?:reemplaza|sustituye)(?: al?)?"
    rf"|substitui|sostituisce|zastępuje|заменяет|取代|替代)(?=[: ]*{_REFERENCE})",
    "superseded": rf"{_REPLACED}|überholt|已?被?(?:取代|替代)|대체됨?",
    "deprecated": r"veraltet|obsolet[oa]?|obsolète|verouderd|föråldrad|dépréciée?|deprecat[oa]"
    r"|(?:deprecad|descontinuad)[oa]|przestarzał[aey]|устарел[оа]?|已?(?:废弃|弃用|廢棄)|폐기됨?",
    "rejected": r"abgelehnt|verworfen|zurückgezogen|afgewezen|verworpen|avvisad|(?:rejet|refus)ée?"
    r"|(?:rechazad|descartad|rejeitad|recusad)[oa]|(?:rifiutat|respint)[oa]|odrzucon[aey]"
    r"|отклон[её]н[оа]?|已?(?:拒绝|拒絕|否决)|(?:거부|기각|반려)됨?"
    rf"|(?:nicht|niet|inte|ej|non|pas|no|não|nie|не|不)[ -]?(?:{_ACCEPTED})",
    "proposed": r"vorgeschlagen|vorschlag|entwurf|voorgesteld|föreslagen|proposée?|brouillon"
    r"|propuest[oa]|borrador|propost[oa]|rascunho|bozza|proponowan[aey]|предложен[оа]?|черновик"
    r"|提议中?|草稿|제안됨?|초안"
    rf"|(?:noch nicht|nog niet|pas encore|aún no|ainda não|non ancora|尚?未|待|미) ?(?:{_ACCEPTED})"
    r"|승인 ?대기",
    "accepted": _ACCEPTED,
    "partly": r"teilweise|gedeeltelijk|delvis|partiellement|par[cz]ialmente|częściowo|частично",
}
# "Durch ADR-2 ersetzt", and the same order in Chinese and Korean.
_AGENT_FIRST = re.compile(
    rf"(?:\b(?:durch|von|door) |已?被 ?)({_REFERENCE}) ?(?:ersetzt|abgelöst|vervangen|取代|替代)"
    rf"|({_REFERENCE}) ?(?:에 의해|으?로) ?대체됨?",
    re.I,
)
_OWN_LINE = re.compile(
    r"\W*(?:(?:diese[rs]?|cette?|est[ae]|quest[ao]|deze|dit) \w+ (?:\w+ ){0,2})?"
    r"((?:partly )?supersede(?:s|d by)\b.*)",
    re.I,
)
_LONGEST_LINE = 500


def _any_of(table: Mapping[str, str]) -> str:
    return "|".join(f"(?P<{english}>{words})" for english, words in table.items())


_NAME = re.compile(_any_of(_NAMES))
_STATUS = re.compile(rf"{LINK.pattern}|(?<!\w)(?:{_any_of(_STATUSES)})(?!\w)", re.I)


def section_name(key: str) -> str:
    match = _NAME.fullmatch(key)
    return str(match.lastgroup) if match else japanese.section_name(key)


def _in_english(line: str) -> str:
    line = _AGENT_FIRST.sub(lambda m: f"superseded by {m[1] or m[2]}", normalize("NFC", line))
    return _STATUS.sub(lambda m: m.lastgroup.replace("_", " ") if m.lastgroup else m[0], line)


def status(line: str) -> str:
    return japanese.status(_in_english(line))


def successions(text: str) -> list[str]:
    """What a text says about replacing. A line has to start with that, or with "this record"."""
    lines = (each[:_LONGEST_LINE] for each in text.split("\n"))
    own = (_OWN_LINE.match(said) for each in lines if (said := _in_english(each)) != each)
    return [*(match[1] for match in own if match), *japanese.successions(text)]
