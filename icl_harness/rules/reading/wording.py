"""What the prose around a reply's rules says about them. Each test errs toward doubt."""

import re
from collections.abc import Sequence

from icl_harness.rules.reading.items import TOKEN
from icl_harness.rules.reading.lexicon import Lexicon


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})", re.IGNORECASE)


FILLERS = {"then", "so", "and", "thus", "hence", "rule", "case", "let", "define", "finally"}
FILLERS |= {"also", "the", "is", "to", "of", "for", "if", "when", "we", "have", "get", "that"}
FILLERS |= {"with", "in", "be"}
# What may follow a right-hand side as a remark, and what carries it on in words.
REMARKS = {"where", "for", "since", "because", "which", "ie", "eg", "so", "meaning", "as", "here"}
REMARKS |= {"otherwise", "that", "this", "while", "whereas"}
CARRIES_ON = {"then", "followed", "and", "or", "plus", "concatenated", "appended", "with", "but"}
CARRIES_ON |= {"if", "when", "whenever", "unless", "provided", "except", "until", "only"}

DISOWNS = _any_of(
    r"cannot|can't|not be|isn't|is not$|(?:might|may|could) think|at first|naive|tempting"
    r"|(?:instead of|rather than|not)\W*$"
)
_WRONG = (
    r"wait\b|oops|wrong|mistake|incorrect|scratch that"
    r"|\w*(?:n't|not) (?:quite )?(?:work|fit|match|right|hold|correct)"
)
RETRACTS = _any_of(rf"{_WRONG}|correction|should (?:actually|really|instead)")
CORRECTS = _any_of(
    rf"{_WRONG}|actually|fails?\b|instead|revis|refin|correct(?:ed|ion| rule)|fix(?:ed|ing)?\b"
    r"|final (?:answer|rule|set|definition|version)"
)
RANKS = _any_of(r"priority|preceden|overrid|special case|most specific|default|fallback")
OFFERS = _any_of(r"alternative|another|either|possib|might|could|maybe|perhaps|not sure")
EXCEPTS = _any_of(
    r"except (?:for |on )?(?:inputs?|when|if|where)|exception|unless|(?:n't|not|only) appl"
)
REPEATS = _any_of(
    r"recursively|recurse\b|repeat|continu|propagat|again\b|keep (?:going|appl)|until|itself"
    r"|incremented|increment(?:ing)? (?:the rest|\w\b)"
)
CHECKED = re.compile(r"[✓✔✅]|\b(?:example|check|verif|test|eg\b|instance)[^,]*$", re.IGNORECASE)
CONSTANT = _any_of(r"zero|one|end|empty|nil|null|none|base|epsilon")

_HEADING = _any_of(
    r"(?P<example>example|check|verif|test|instance|observ|given|data|trace|sanity|confirm|pairs)"
    r"|rule|defin|case|function|formula|equation|pattern"
)
_CHECKS_RULES = _any_of(r"check|verif|test(?:ing)?\b|confirm|sanity")
_CASE_WORDS = _any_of(
    r"base\b|empty|nothing|otherwise|else|lea(?:f|ves)|single|alone|lone|stop|terminat|ends?\b|last"
    r"|other|remaining|all\b|similar|likewise|same|so on|etc|becomes?|gives?|returns?|maps?\b"
)
_GLOSS = _any_of(r"where\b|stands? for|denotes?|represents?|is any|are any|are variables")
_SMALL_TALK = _any_of(
    r"rules?\b|examples?|hope|let me|sure|certainly|here|this is|these are|it is|it's"
)
_LABEL = 4  # words


def restricts(text: str, variables: Sequence[str]) -> bool:
    """Whether a rule holds only for some values of its variables: `where x is not 01`."""
    names = "|".join(re.escape(name) for name in variables) or "(?!)"
    limited = r"(?:(?:is|are) (?:not|non)|isn't|does(?:n't| not)|≠|!=|/=|<>|=|<|>|≥|≤)"
    conditional = rf"(?i:if|when|unless|provided)\s+(?:{names})\s+(?!is any)"
    negated = r"(?i:non-?\s?(?:empty|leaf)\s+(?:\w+\s+)?)"
    pattern = (
        rf"\b(?:{names})\s*{limited}(?!\s*[a-z]{{3,}})|\b{conditional}|\b{negated}(?:{names})\b"
    )
    return bool(re.search(pattern, text) or re.search(rf"\b(?:{names}) (?:is|are) no[tn]", text))


def announces_examples(text: str) -> bool:
    """The last word decides: `From the examples, the rules are:` announces rules."""
    found = list(_HEADING.finditer(text))
    last_sentence = text[-80:]
    return bool(found and (found[-1]["example"] or _CHECKS_RULES.search(last_sentence)))


def may_state_a_case(sentence: str, lexicon: Lexicon) -> bool:
    """False only for what surely adds no rule: a label, a gloss on a variable, or small talk."""
    tokens = TOKEN.findall(sentence)
    if "=" in tokens or "..." in tokens:
        return True
    names_symbol = any(lexicon.is_constructor(t) and t not in ("a", "I") for t in tokens)
    is_label = len(re.findall(r"\w+", sentence)) <= _LABEL
    if is_label and (sentence[-1] in ":)" or not (names_symbol or _CASE_WORDS.search(sentence))):
        return False
    if re.fullmatch(r"\W*(?:base|recursive) cases?\W*", sentence, re.IGNORECASE):
        return False
    if _GLOSS.search(sentence) and not re.search(r"nothing|base|empty|otherwise", sentence):
        return False
    if names_symbol or _CASE_WORDS.search(sentence):
        return True
    return not (sentence[-1] == ":" or _SMALL_TALK.search(sentence))
