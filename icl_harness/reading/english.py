"""All the English that the reader knows. No word here can make a true equation false.

A *gap* is what stands between two terms: words and signs, in lower case, one space apart.
A *lead* is the sentence before a term, written in the same way, with `#` for each earlier term.
"""

import re
from enum import Enum, auto
from functools import lru_cache

from icl_harness.reading.claims import Stance, Standing


def _any_of(words: str) -> str:
    return rf"(?<![^ ])(?:{'|'.join(words.split()).replace('_', ' ')})(?![^ ])"


def _finder(words: str) -> re.Pattern[str]:
    return re.compile(_any_of(words))


# Arithmetic in words

_NUMBER = r"(?:\(-?\d+\)|-?\d+(?:,\d{3})*+(?![.,]\d))"
_NO_MORE = r"(?! ?[-+*/^(\d]|,? (?:and|plus|minus|times|from|to|by) \(?-?\d|, ?-?\d)"
_LEAVES = r" leaves (?:(?:a )?remainder (?:of )?)?(?=\d+(?! ?(?:with|rem|r\b|\.\d|\d)))"
_OPERATIONS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"\bnegative (?=\d)|(?<=is )minus (?=\d)", "-"),
        (r"(?<=[\d)]) plus (?=-?[\d(])", " + "),
        (r"(?<=[\d)]) minus (?=-?[\d(])", " - "),
        (r"(?<=[\d)]) (?:times|multiplied by) (?=-?[\d(])", " * "),
        (rf"\bdividing ({_NUMBER}) by ({_NUMBER}){_LEAVES}", r"\1 % \2 is "),
        (rf"(?<=[\d)]) divided by ({_NUMBER}){_LEAVES}", r" % \1 is "),
        (r"(?<=[\d)]) divided by (?=-?[\d(])", " / "),
        (rf"\b(?:add|adding) ({_NUMBER}) to ({_NUMBER}){_NO_MORE}", r"\2 + \1"),
        (rf"\b(?:add|adding|sum of) ({_NUMBER}) and ({_NUMBER}){_NO_MORE}", r"\1 + \2"),
        (rf"\bsubtract(?:ing)? ({_NUMBER}) from ({_NUMBER}){_NO_MORE}", r"\2 - \1"),
        (
            rf"\b(?:multiply(?:ing)?|product of) ({_NUMBER}) (?:by|and) ({_NUMBER}){_NO_MORE}",
            r"\1 * \2",
        ),
        (rf"\bdivid(?:e|ing) ({_NUMBER}) by ({_NUMBER}){_NO_MORE}", r"\1 / \2"),
    ]
]
_OPERATION_HINT = re.compile(
    r"(?:tive|lus|nus|mes|by|[aA]dd|ing|of|act|ply|ide) \(?-?\d"  # far quicker than the above
)
# What is left of these is part of the mathematics, which cannot then be read.
OPERATIONS = frozenset(
    ["plus", "minus", "times", "divided", "multiplied", "mod", "remainder", "squared", "cubed"]
)
# A language's keywords that are words of a sentence too.
KEYWORDS = frozenset(["and", "or", "not", "if", "then", "else", "is", "in", "for"])


def with_operators(text: str) -> str:
    """ "8 minus 2" and "subtract 2 from 8" are `8 - 2`."""
    for pattern, replacement in _OPERATIONS if _OPERATION_HINT.search(text) else ():
        text = pattern.sub(replacement, text)
    return text


def with_empty_lists(text: str) -> str:
    return text.replace("[empty]", "[]")


# What joins two terms


class Link(Enum):
    EQUALS = auto()
    ARROW = auto()
    VERB = auto()  # "is", "which gives"
    NEXT_SENTENCE = auto()  # ". That gives"


_FILLERS = _any_of(
    "indeed just simply actually also then now again really still exactly clearly definitely "
    "further therefore us me only all in_turn"
)
_GIVES = _any_of(
    "gives? gave giving yields? yielding returns? returning produces? becomes? makes?(?:_it)? "
    "results?_in resulting_in turns?_into comes?_(?:out|back)_(?:as|to) gives_back get got obtain "
    "(?:evaluate|simplifie|simplify|reduce|unfold|expand|flatten|amount|come|sum|combine)s?_to "
    "(?:works?_out|adds?_up)_(?:to|as) ends?_up_as reads(?:_(?:off_)?as)? contributes outputs "
    "hands_back"
)
_IS = _any_of("is are equals? is_equal_to is_the_same_as (?:would|will|should|must)_(?:be|equal)")
_ONLY_LINKS = "(?:to|and) get|leaves|has the value"
_VERB = rf"(?:{_FILLERS} )*(?:{_GIVES}|{_IS}|{_ONLY_LINKS})(?: {_FILLERS})*(?: [:\"])?"
_PRONOUN = rf"(?:(?:and|so) )?(?:(?:which|that|this|it) {_VERB}|(?:that|it)'s(?: {_FILLERS})*)"
_LINKS = {
    Link.EQUALS: re.compile(r"(?:(?:, )?which )?=|(?:is )?equals?(?: to)?"),
    Link.ARROW: re.compile("→"),
    Link.VERB: re.compile(
        rf"(?:\" )?(?:{_VERB}|(?:, )?{_PRONOUN}|, {_GIVES}|, (?:giving|yielding|resulting in)"
        r"|(?:, )?which (?:i|we) (?:get|compute|find|work out) (?:as|to be))"
    ),
    Link.NEXT_SENTENCE: re.compile(rf"\. (?!it){_PRONOUN}"),
}


@lru_cache(4096)
def link(gap: str) -> Link | None:
    return next((link for link, pattern in _LINKS.items() if pattern.fullmatch(gap)), None)


_CONNECTIVES = _any_of(
    "and so which because since then as but where while thus hence therefore giving leaving when "
    "using by after now finally next here again indeed too exactly overall in_total for with"
)
_RUNS_ON = _any_of(
    "(?:hundred|thousand|million|billion|trillion|ten|one|unit|digit|dozen)s? percent something "
    "or more less with_(?:a_|the_)?(?:carry|borrow|remainder) carry(?:ing)? carried "
    "borrow(?:ed|ing)? after_(?:carry|borrow)(?:ing)? "
    "with_(?:(?:a|the|its|two|no)_)?(?:left|right|child|children|leaves|leafs) "
    "followed concatenated appended of ish perhaps maybe probably"
)
_ENDS_AFTER_VERB = re.compile(rf"$|\W|{_CONNECTIVES}")
_GOES_ON = re.compile(rf"{_RUNS_ON}|,? ?{_any_of('followed_by remainder')}")
_ADJUSTED = _finder("with(?:_a|_the)?_(?:carry|borrow) (?:after_)?borrow(?:ed|ing)? including")


@lru_cache(4096)
def ends_term(gap: str, link: Link | None) -> bool:
    """Whether the term before this gap is surely complete, unlike "12 million" or "3 more than"."""
    if _GOES_ON.match(gap):
        return False
    return link in (Link.EQUALS, Link.ARROW) or bool(_ENDS_AFTER_VERB.match(gap))


def is_adjusted(remark: str) -> bool:
    """As in `3 - 9 = 4 (with borrow)`."""
    return bool(_ADJUSTED.search(remark))


_PREPOSITIONS = _any_of("from by than into to with")
_OPERAND = re.compile(rf"(?:# {_PREPOSITIONS}|{_any_of('than negative half_of twice')})$")
_OBJECT = re.compile(
    rf"(?:(?<!value )(?<!result )(?<!sum )(?<!product ){_any_of('of in inside within for on')}"
    rf"|{_PREPOSITIONS}|# and|"
    + _any_of(
        "(?:negat|doubl|halv|squar|add|subtract|multiply|divid|replac|substitut|append|prepend|"
        "remov|insert)(?:e|ing)?"
    )
    + ")$"
)
_OPENS = re.compile(rf"(?:{_GIVES}|{_any_of('(?:start|beg[aiu]n)(?:n?ing|ed)?_with')})$")


@lru_cache(4096)
def starts_term(lead: str, link: Link) -> bool:
    """Whether the term after this lead is all of the left side, unlike "3 from 8 = 5"."""
    end = lead[-32:]
    if _OPENS.search(end):
        return True
    return not (_OPERAND if link is Link.EQUALS else _OBJECT).search(end)


_APPLIED = re.compile(
    r"(?:^|(?<!order) )(?:result|traversal|successor|output)(?: \w+)? (?:of|for|to|on|at)"
    r"(?: the)?(?: node| subtree(?: rooted)?(?: at)?)?$"
)
_APPLYING = re.compile(r"(?:^|[,:] )(?:for|visiting|reversing|mirroring|traversing|processing)$")
_CALL_GIVES = re.compile(rf"{_GIVES}(?: :)?")
_ITS_RESULT = re.compile(rf"(?:the (?:call|function) {_GIVES}|the (?:result|output) {_IS})(?: :)?$")


def applies_function(lead: str, gap: str) -> bool:
    """Whether a bare input stands for the call on it: "the reverse of X is", "for X, we get"."""
    if link(gap) and _APPLIED.search(lead[-60:]):
        return True
    return bool(_APPLYING.search(lead[-14:]) and _CALL_GIVES.fullmatch(gap))


_THEN_RETURNS = re.compile(rf"(?:and|so|so it|and it)(?: {_FILLERS})* returns(?: {_FILLERS})*$")
_PREDICATE = re.compile(rf"(?!{_CONNECTIVES}|{_PREPOSITIONS})[a-z]+s ")
_WE_GET = re.compile(rf"(?:, )?(?:i|we)(?: {_FILLERS})* (?:get|got|obtain)")


def says_it_returns(after_call: str, lead: str) -> bool:
    """As in "f(2) is a base case, and returns"."""
    return bool(_THEN_RETURNS.search(lead[-40:]) and _PREDICATE.match(after_call))


_THAT_CALL = re.compile(
    rf"{_any_of('that this inner last remaining')}(?: recursive)? call {_VERB}$"
)


def speaks_of_last_call(lead: str) -> bool:
    """As in "the inner call gives"."""
    return "call" in lead and bool(_THAT_CALL.search(lead[-60:]))


def reports_result(lead: str, gap: str) -> bool:
    """As in "For 8 - 3 I get"."""
    return lead.endswith("for") and sets_topic(lead) and bool(_WE_GET.fullmatch(gap))


def sets_topic(lead: str) -> bool:
    return lead in ("", "for", "with", "now for", "then for")


def gives_topic_result(gap: str) -> bool:
    """As in "For X, …, so the call returns"."""
    return "." not in gap and bool(_ITS_RESULT.search(gap))


_OPERATING = _any_of("add subtract adding subtracting multiply plus minus times")
_MORE_TO_DO = re.compile(
    rf"(?:[,;] )?(?:and )?(?:then )?(?:{_OPERATING}|#)"
    r"|(?:[,;] )?(?:and )?then$"
)


def has_more_to_do(gap: str) -> bool:
    """After a running equals sign: `25 + 17 = 25 + 10 = 35, then add 7`."""
    return bool(_MORE_TO_DO.match(gap))


_THEN = r"(?:,|, and|(?:, )?(?:and )?then)"
_FURTHER = {
    sign: re.compile(rf"{_THEN} {_any_of(words)}")
    for sign, words in [
        ("+", "plus add adding"),
        ("-", "minus subtract subtracting"),
        ("*", "times"),
    ]
}


def further_operation(gap: str) -> str | None:
    """The operator of "…is 14, plus 1 gives 15"."""
    return next((sign for sign, pattern in _FURTHER.items() if pattern.fullmatch(gap)), None)


_RETURNS = re.compile(rf"(?:[←→] )?(?:{_any_of('returns? result')}(?: [:=→])?|[←→])")
_CALLS = re.compile(r"(?:→|(?:\w+ ){0,2}[:→]|calls?|compute|evaluate|enter)?")


def numbers_a_step(label: str) -> bool:
    return label.startswith("step")


def closes_call(gap: str) -> bool:
    return bool(_RETURNS.fullmatch(gap))


def opens_call(gap: str) -> bool:
    return bool(_CALLS.fullmatch(gap))


_NAMING = re.compile(rf"(?:be|stands? for|denotes?)(?: {_FILLERS})*")
_DEFINING = _finder("let where define denote set")


# A table of results, whose entries are the function's values: `memo[5]`.
MEMOS = frozenset(["memo", "cache"])


def gives_name(lead: str, gap: str) -> bool:
    """As in "let Z stand for", and "write Z for"."""
    return bool(_NAMING.fullmatch(gap)) or (gap == "for" and lead.endswith(("write", "writing")))


def function_alias(text: str, function: str) -> str | None:
    """The `T` of "let T(n) be fib(n)", and of "write T for the function"."""
    if function not in text and "function" not in text:
        return None
    it = rf"(?:{re.escape(function)}\b(?:\([a-z_, ]*\))?(?![(\w]| ?[-+*/])|the function\b)"
    given = re.search(
        rf"\b(?i:let|write|writing|define|use|using) (\w+)(?:\([a-z_, ]*\))? "
        rf"(?:=|for|be|denote|stand for|as) {it}"
        rf"|\b(?i:writ|abbreviat|denot)\w+ {it} (?:as|by) (\w+)",
        text,
    )
    return given and (given[1] or given[2])


def defines(lead: str) -> bool:
    return bool(_DEFINING.search(lead))


_RETURNED = re.compile(r"returns?|returned|return value", re.IGNORECASE)
_RESULT_HEADING = re.compile(r"results?|value|output", re.IGNORECASE)
_NODE_HEADING = re.compile(r"node|root|subtree(?: root)?", re.IGNORECASE)


def heads_returns(heading: str) -> bool:
    return bool(_RETURNED.fullmatch(heading))


def heads_results(heading: str) -> bool:
    return bool(_RESULT_HEADING.fullmatch(heading))


def heads_nodes(heading: str) -> bool:
    return bool(_NODE_HEADING.fullmatch(heading))


# Sentences

_SENTENCE_START = re.compile(
    rf"(?s:.*)(?:(?<![^ ])[.!?。](?: |$)|(?={_any_of('so thus therefore hence')}(?! far))"
    rf"(?!(?<=[a-z] )(?<!and )(?:thus|therefore) ))"  # "its head therefore gives" has its subject
)
_LONGEST_LEAD = 300


@lru_cache(4096)
def lead_after(lead: str, gap: str, function: str) -> str:
    """What went before "so" was the reason, and says nothing of the term that follows."""
    gap = gap[-_LONGEST_LEAD:]
    if function and function[-3:] in gap:  # "its inorder is" says what "its result is" does
        gap = " ".join("result" if w.replace("-", "") == function else w for w in gap.split(" "))
    if start := _SENTENCE_START.match(gap):
        return gap[start.end() :]
    return f"{lead} {gap}".strip()[-_LONGEST_LEAD:]


_SUPPOSING = _finder(
    "(?<!check_)(?<!see_)if suppose supposing assume assuming (?<!check_)whether "
    "unless maybe perhaps might imagine had_(?:it|the) roughly approximately approx guess "
    "estimated? could_think"
)
_DENYING = _finder(
    "not_true not_the_case false_that common_(?:mistake|error|slip) mistakenly incorrectly wrongly "
    "(?<!as_)(?:i|we)_(?:\\w+_)?(?:said|wrote|written|thought|claimed) "
    "(?:mistake|error)_(?:is|was) "
    "(?:earlier|previous|initial|original|provided)_(?:answer|result|conclusion)"
)
_NEGATIONS = "not isn't (?:cannot|can't|not)_be instead_of rather_than"
_EXCLUDING = re.compile(rf"{_any_of(_NEGATIONS)}$")
_QUESTION = re.compile(rf"(?:(?:so|but|and|wait|hmm) (?:, )?)*{_any_of('is does would should')} ")
_RIGHT = _any_of("right true correct consistent possible it the_answer")
_REJECTED = re.compile(
    rf"(?:[-—,] |\.\.\. )?(?:wait ,? ?)?{_any_of('no nope')}(?: [^\w?]|$| wait)"
    r"|(?:[-—]|\.\.\.) wait"
    rf"|(?:, )?(?:which |that )?(?:(?:is|was|would be) (?:{_any_of('wrong incorrect false')}"
    rf"|not {_RIGHT})|isn't {_RIGHT}|(?:doesn't|does not) (?:match|fit|agree))"
)
_COUNTERFACTUAL = re.compile(r"(?:, )?(?:it|we|the \w+) would")
_OTHER_ORDER = r"(?:pre|post|in|level)-?order"  # the task's own has become "result" by now
_ASIDE = "(?:note|notice|recall)_that$ (?:similarly|(?:by|for)_comparison)(?:_,)?$"
_EXAMPLE = _finder(rf"would could 'd \w+'d example like say e\.g\. {_OTHER_ORDER} {_ASIDE}")


@lru_cache(4096)
def stance(lead: str, after: str, *, is_equation: bool) -> Stance:
    """ "Would" leaves an equation asserted, as in "3 + 4 would be 7", but not a lone term."""
    after = after.removeprefix('" ')
    if after[:1] == "?" or _QUESTION.match(lead):
        return Stance.ASKED
    clause = lead.rpartition(", and ")[2].rpartition("but ")[2]
    if _DENYING.search(clause) or _REJECTED.match(after) or _EXCLUDING.search(lead[-12:]):
        return Stance.DENIED
    is_supposed = _SUPPOSING.search(lead) or _COUNTERFACTUAL.match(after)
    if is_supposed or (not is_equation and _EXAMPLE.search(lead)):
        return Stance.SUPPOSED
    return Stance.ASSERTED


# Results and answers

_INTRODUCES = re.compile(
    rf"(?:{_GIVES}|{_IS}|{_any_of('be have answer has_the_value meant')}|(?:it|that)'s|[:=→])"
    rf"(?: {_FILLERS})*(?: [^\w#])*$"
)
_SIDE = _any_of("(?:left|right)_(?:side|subtree)")
_HOLDS = rf"(?:{_any_of('so_(?:i|we)_have')}|{_SIDE} (?:is|:))"
_LISTS = re.compile(rf"{_HOLDS}(?: {_FILLERS})*(?: :)?$")
_RESULT = re.compile(
    rf"(?:{_GIVES}|(?:^|, |so |and )(?:that's|so|overall|final)|(?:^| )[→]|=|"
    rf"{_any_of('has_result')}|{_HOLDS}|"
    rf"{_any_of('result traversal answer output successor mirror reverse thing total sequence')}"
    rf"[^#,]{{0,30}}(?:{_IS}|:))(?: {_FILLERS})*(?: :)?$"
)
_RESULT_NOUNS = "result value output solution traversal successor sum final"
_RESULT_NOUN = _finder(_RESULT_NOUNS)
_CONCLUSIONS = _finder(f"{_RESULT_NOUNS} therefore thus hence returns")
_PARTS = _finder(
    "left right inner innermost inside subtrees? sub-?expression parenthes[ie]s parts? root node "
    "child intermediate partial step input first second decimal so_far digits? side "
    "(?:that|this|recursive)_call sub-?calls? half"
)
# What "the entire tree is" may be its shape, and no result.
_WHOLE = _finder(
    "final_(?:result|value) (?:whole|entire)_(?:thing|expression|result|traversal)_\\w+ "
    "(?:whole|entire)_tree_(?!is\\b)\\w+ (?:of|for)_the_(?:whole|entire)_tree_is"
)
_ANSWER = _finder("answer")
# The one word of other languages that is worth knowing, with the little that follows it.
_ANSWER_ABROAD = re.compile(
    r"(?:答案|答え|정답|उत ् तर|ответ|respuesta|resposta|risposta|réponse|antwort)\S*(?: \S+){0,2}$"
)
_IS_THE_RESULT = re.compile(r"is the (?:(?:final )?(?:answer|result)|\w+ of$)")
_REASON = re.compile(rf"# (?:, )?{_any_of('since because as for with when where')}")
_PLAIN = _finder(
    "the a an so it we our i my this that of for to in as all given original whole entire complete "
    "full expression tree problem correct should must no hmm finally together putting combining "
    "then now in-order pre-order post-order list sequence evaluated simplified function call be "
    "have answer it's that's meant"
)
_CORRECTIONS = _finder(
    "wait oops actually correction correcting corrected mistake apologies apologize sorry redo "
    "error wrong incorrect recalculate however"
)
_CHECKS = _finder("check double-check checking verify verifying verification confirm sanity note")
_THE_EXAMPLE = _finder("(?<!for_)examples?(?:'s)?")
_NEW_PROBLEMS = _finder("example another exercise problem question input q")


@lru_cache(4096)
def standing(lead: str, after: str, *, ends_row: bool) -> Standing:
    """What the words around a value say of it."""
    if _ANSWER_ABROAD.search(lead[-40:]) and "#" not in lead[-6:]:
        return Standing.DECLARED
    if not lead and _IS_THE_RESULT.match(after):
        return Standing.CONCLUDED
    if _REASON.search(lead) and not _ANSWER.search(lead.rpartition("#")[2]):
        return Standing.NONE
    if lead.endswith("# , # ,"):  # the end of a series
        return Standing.MENTIONED if ends_row else Standing.NONE
    is_introduced = introduces(lead) or (ends_row and not lead[-1:].isalpha())
    if not (is_introduced and ends_term(after, None)):
        is_listed = lead.endswith(("# ,", "# , and", "# and", " of")) or _OPERAND.search(lead[-16:])
        return Standing.NONE if is_listed else Standing.MENTIONED
    if _PARTS.search(lead):
        return Standing.LAST_VALUE
    if _ANSWER.search(lead.rpartition("#")[2]):
        return Standing.DECLARED
    return Standing.CONCLUDED if _CONCLUSIONS.search(lead) else Standing.LAST_VALUE


def introduces(gap: str) -> bool:
    return bool(_INTRODUCES.search(gap[-40:]))


def presents_result(lead: str) -> bool:
    return bool(_RESULT.search(lead[-70:]))


def may_only_list(lead: str) -> bool:
    """What "the left side is", or "we have", may be the input and no result."""
    return bool(_LISTS.search(lead[-40:]))


def names_the_whole(lead: str) -> bool:
    return bool(_WHOLE.search(lead.rpartition("#")[2])) and not _PARTS.search(lead)


def names_a_result(lead: str) -> bool:
    return bool(_RESULT_NOUN.search(lead))


def names_a_part(lead: str) -> bool:
    return bool(_PARTS.search(lead))


def only_states_result(lead: str) -> bool:
    """Unlike "the last value is"."""
    for words in (_GIVES, _IS, _FILLERS, _PLAIN, _CONCLUSIONS, _CORRECTIONS):
        lead = re.sub(words, "", lead)
    return not re.search(r"[\w#]", lead)


def corrects(words: str) -> bool:
    return bool(_CORRECTIONS.search(words))


def checks(words: str) -> bool:
    return bool(_CHECKS.search(words))


def cites_example(words: str) -> bool:
    return bool(_THE_EXAMPLE.search(words))


def sets_new_problem(words: str) -> bool:
    return bool(_NEW_PROBLEMS.search(words))
