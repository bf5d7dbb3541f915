"""All the English that the patterns know. It is kept short: prose is left to a reader model.

A *gap* is what stands between two terms: words in lower case, and signs, one space apart.
A *cue* is what a word says of the terms after it in its sentence.
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from icl_harness.claims import Stance

Link = Literal["equals", "arrow", "is", "gives", "colon"]
Cue = Literal[
    "supposing",
    "denying",
    "example",
    "answer",
    "whole",
    "result",
    "part",
    "subtree",
    "reason",
    "correction",
    "check",
    "defining",
    "alternative",
    "concluding",
]

_CUE_WORDS: dict[Cue, str] = {
    "supposing": """if suppose supposing assume assuming whether unless maybe perhaps might imagine
        had_it had_the roughly approximately approx guess estimate estimated could_think""",
    "denying": """not_true not_the_case false_that common_mistake common_error mistakenly
        incorrectly wrongly i_said i_wrote i_thought i_had_written we_said mistake_was error_was
        earlier_answer previous_answer initial_answer previous_result earlier_result""",
    "example": """would could example like say e.g. similarly note_that notice_that
        recall_that preorder inorder postorder pre-order in-order post-order level-order""",
    "answer": "answer antwort respuesta resposta risposta réponse ответ",
    "whole": """final_result final_value final_output whole_thing whole_expression whole_call
        entire_expression entire_traversal whole_traversal of_the_entire_tree of_the_whole_tree""",
    "result": """result value output solution traversal successor sum total final overall
        therefore thus hence function_returns call_returns will_return""",
    "part": """left right inner innermost inside subtree subtrees sub-expression subexpression
        parenthesis parentheses bracket part parts root node child intermediate partial step input
        first second last decimal so_far digit digits side half state that_call this_call
        recursive_call sub-call calls steps iterations levels depth length""",
    "subtree": "subtree side branch half that's",
    "concluding": "so thus therefore hence",
    "reason": "since because",
    "correction": """wait oops actually correction correcting corrected mistake apologies
        apologize sorry redo wrong incorrect recalculate hmm_,_no""",
    "check": "check double-check checking verify verifying verification confirm sanity note",
    "defining": "let where define denote set",
    "alternative": "or maybe perhaps possibly alternatively if_not could might may guess",
}
_CUES: dict[str, set[Cue]] = {}
for _cue, _words in _CUE_WORDS.items():
    for _word in _words.split():
        _CUES.setdefault(_word.replace("_", " "), set()).add(_cue)
# A look ahead, so that phrases may overlap.
_PHRASE = re.compile(rf"(?<![^ ])(?=({'|'.join(p for p in _CUES if ' ' in p)})(?![^ ]))")
_ANSWER_ABROAD = re.compile("答案|答え|정답|उत ् तर")
NO_CUES = frozenset[Cue]()


def _any_of(words: str) -> str:
    return rf"(?:{'|'.join(words.split()).replace('_', ' ')})(?![^ ])"


_FILLERS = _any_of(
    "either indeed just simply actually also then now again really still exactly us me"
)
_GIVES = _any_of(
    """gives? gave giving yields? yielding returns? returning produces? becomes? makes?(?:_it)?
    result(?:s|ing)?_in turns?_into comes?_(?:out|back)_(?:as|to) gives_back gets? got obtain
    (?:evaluate|simplifie|reduce|unfold|expand|flatten|amount|come|sum|sort)s?_to works?_out_to"""
)
_IS = _any_of("is are equals? is_equal_to (?:would|will|should|must)_be (?:it|that)'s")
_TYPES = rf"the {_any_of('tuple list string dictionary integer')}"
_VERB = rf"(?:(?P<gives>{_GIVES})|(?P<is>{_IS}))(?: {_FILLERS})*(?: {_TYPES})?(?: [:\"])?"
_SIGN = r"(?P<equals>=|(?:is )?equals?(?: to)?)|(?P<arrow>→)"
_PRONOUN = r"(?:(?:and|so) )?(?:which|that|this|it)"
_LINK = re.compile(
    rf"(?:(?:, )?(?:{_PRONOUN} |to |and (?=get))?|\. (?:that |this |(?=that's)))"
    rf"(?:{_FILLERS} )*(?:{_SIGN}|{_VERB})"
)
_INTRODUCER = re.compile(
    rf"(?<![^ ])(?:(?P<name>\S+) )?(?:{_FILLERS} )*"
    rf"(?:{_SIGN}|{_VERB}|(?P<colon>:|be|meant|have|answer))(?: [\"$])?$"
)
_OPERATIONS = "plus minus times divided_by multiplied_by mod modulo remainder squared cubed"
_PREPOSITIONS = "from by than into to with"
# After these, a term is only part of what is worked out: "3 from 8 = 5", "half of 3 + 5 is 4".
_OPERAND = re.compile(
    rf"(?:^{_any_of(_PREPOSITIONS)}"
    rf"|(?<![^ ]){_any_of(f'than negative half_of twice root_of √ {_OPERATIONS}')})$"
)
_OBJECT = re.compile(
    rf"(?:^(?:, )?and|(?<![^ ])(?:(?<!value )(?<!result )(?<!sum )(?<!product )of"
    r"|in|inside|within|for|on"
    rf"|(?<!start )(?<!starting )(?<!begin ){_any_of(_PREPOSITIONS)}"
    r"|(?:negat|doubl|halv|squar|add|subtract|multiply|divid|replac|append|remov)(?:e|ing)?))$"
)
_APPLIED = re.compile(
    r"(?<![^ ])(?:(?:result|traversal|successor|output)(?: \w+)? (?:of|for|to|on|at)"
    r"(?: the)?(?: node| subtree(?: rooted)?(?: at)?)?|visiting|reversing|mirroring|traversing)$"
)
_RUNS_ON = re.compile(
    # In `9 + 6 = 15 plus the carry 1 = 16`, the carry is added to a finished sum.
    r"(?:, )?(?:followed by|remainder)|\.\.\.|(?!plus (?:the |a )?carr)"
    + _any_of(
        f"""(?:hundred|thousand|million|billion|ten|one|unit|digit)s? percent something or more
        less (?:with|after)(?:_a|_the)?_(?:carry|borrow|remainder)\\w* carr(?:y|ied|ying)
        with(?:_\\w+)?_(?:left|right|child|children|leaves) concatenated appended of perhaps maybe
        probably {_OPERATIONS}"""
    )
)
_ENDS_CLAUSE = re.compile(
    r"$|[^\w ]|"
    + _any_of(
        """and so which because since then as but where while thus hence therefore giving leaving
        when using by after now finally next here again indeed too exactly overall in_total for"""
    )
)
_REJECTED = re.compile(
    r"(?:[-—,] |\.\.\. )?(?:wait ,? ?)?(?:no|nope)(?: [^\w?]|$| wait)|(?:[-—]|\.\.\.) wait"
    r"|(?:, )?(?:which |that )?(?:(?:is|was|would be) "
    r"(?:wrong|incorrect|false|not (?:right|true|co\w+))"
    r"|isn't (?:right|true)|(?:doesn't|does not) (?:match|fit))"
)
_ASKED = re.compile(r"(?:= )?\?|(?:, )?(?:it|we|the \w+) would")
_QUESTION = re.compile(r"(?:(?:so|but|and|wait|hmm) (?:, )?)*(?:is|does|would|should)(?![^ ])")
_EXCLUDING = re.compile(r"(?<![^ ])(?:not|isn't|(?:cannot|can't|not) be|instead of|rather than)$")
# What went before "so" was the reason, and says nothing of the terms that follow.
_SENTENCE_START = re.compile(
    r"(?s:.*)(?:(?<![^ ])[.!?。](?: |$)|(?<![^ ])(?=so(?![^ ])(?! far))"
    r"|(?:^|, |and )(?=thus|therefore|hence))"
)
_NEAR = 60  # characters, past which no word bears on a term


class Gap(NamedTuple):
    text: str
    has_words: bool
    link: Link | None  # if the gap does nothing but join two terms
    # What it says of the term before it:
    stance: Stance
    runs_on: bool  # that term is not complete: "12 thousand"
    ends_clause: bool
    # And of the term after it:
    opens_sentence: bool
    cues: frozenset[Cue]  # of its last sentence
    all_cues: frozenset[Cue]
    introducer: Link | None  # the sign or verb that it ends with
    name: str  # the word before that
    is_operand: bool  # that term is not all of a sign's left side
    is_object: bool  # or of a verb's
    applies_function: bool  # "the reverse of"


@lru_cache(1 << 13)
def gap_of(text: str, *, opens_row: bool = False) -> Gap:
    start = _SENTENCE_START.match(text)
    sentence = text[start.end() :] if start else text
    head, tail = text[:_NEAR].removeprefix('" '), sentence[-_NEAR:]
    link, introducer = _LINK.fullmatch(head), _INTRODUCER.search(tail)
    cues = _cues_in(sentence)
    all_cues = cues | _cues_in(text[: start.end()]) if start else cues
    if "answer" in cues and "answer" not in _cues_in(tail):
        cues -= {"answer"}
    if (start or opens_row) and _QUESTION.match(sentence):
        cues |= {"supposing"}
    if _EXCLUDING.search(tail[-12:]):
        cues |= {"denying"}
    return Gap(
        text,
        text.islower() or any(map(str.isalpha, head)),
        link.lastgroup if link else None,  # type: ignore[arg-type]
        "supposed" if _ASKED.match(head) else "denied" if _REJECTED.match(head) else "asserted",
        bool(_RUNS_ON.match(head)),
        bool(_ENDS_CLAUSE.match(head)),
        bool(start),
        cues,
        all_cues,
        introducer.lastgroup if introducer else None,  # type: ignore[arg-type]
        (introducer and introducer["name"]) or "",
        not (opens_row and text in _PREPOSITIONS) and bool(_OPERAND.search(text[-20:])),
        not introducer and bool(_OBJECT.search(text[-20:])),
        bool(_APPLIED.search(tail)),
    )


def _cues_in(text: str) -> frozenset[Cue]:
    text = text.replace("as i said", "")
    words = text.split()
    phrases = _PHRASE.findall(text) if len(words) > 1 else ()
    cues = NO_CUES.union(*filter(None, map(_CUES.get, (*words, *phrases))))
    return cues | {"answer"} if not text.isascii() and _ANSWER_ABROAD.search(text) else cues


# The words before a call, and before what it returns, in a drawing of the call tree.
OPENS_CALL = re.compile(r"(?:→|(?:\w+ ){0,2}[:→]|calls?|compute|evaluate|enter)?")
CLOSES_CALL = re.compile(r"(?:[←→] )?(?:(?:returns?|result)(?: [:=→])?|[←→])")
SETS_THE_SCENE = re.compile(r"(?<![^ ])(?:for|with|when|where|at|given|iteration) \S+ =$")
IS_NEVER_REACHED = re.compile(r"(?<![^ ])(?:no|not|never|before|until|reach|reaching) \S+ =$")
TAKES_AN_EXAMPLE = re.compile(r"(?<![^ ])(?:example|e ?\. ?g ?\.|say|suppose|imagine|try)(?![^ ])")
NOUN_PHRASE = re.compile(r"(?:the|an?|its|our) \w")  # "the maximum" is no list of two words
AND_ALSO = re.compile(r"(?:,|and|, and) \S+ =")
NAMING = re.compile(r"(?:write|writing|let) (\w\w?) (?:for|stand for|denote)$")
# A model may go on after its answer, and make up more problems like those of its prompt.
NEW_PROBLEM = re.compile(
    r"(?:question|problem|q|input|exercise|example) :|.*\banother (?:exam|prob)"
)

_NUMBER = r"(?:\(-?\d+\)|-?\d+(?:,\d{3})*+(?![.,]\d))"
_NO_MORE = r"(?! ?[-+*/^(\d]|,? (?:and|plus|minus|times|from|to|by) \(?-?\d|, ?-?\d)"
_THEN = rf"(?<=[a-z=] )({_NUMBER}),? (?:and )?then"
_IN_WORDS = [
    (hint, re.compile(pattern, re.IGNORECASE), replacement)
    for hint, pattern, replacement in [
        ("negative", r"\bnegative (?=\d)", "-"),
        ("is minus", r"(?<=is )minus (?=\d)", "-"),
        ("then plus ", rf"{_THEN} plus (?={_NUMBER} [a-z=])", r"\1; \1 + "),
        ("then minus ", rf"{_THEN} minus (?={_NUMBER} [a-z=])", r"\1; \1 - "),
        (" plus ", r" plus (?<=[\d)] plus )(?=-?[\d(])", " + "),
        (" minus ", r" minus (?<=[\d)] minus )(?=-?[\d(])", " - "),
        (" times ", r" times (?<=[\d)] times )(?=-?[\d(])", " * "),
        ("multiplied", r" multiplied by (?<=[\d)] multiplied by )(?=-?[\d(])", " * "),
        ("divided", r" divided by (?<=[\d)] divided by )(?=-?[\d(])", " / "),
        ("add", rf"\badd(?:ing)? ({_NUMBER}) to ({_NUMBER}){_NO_MORE}", r"\2 + \1"),
        ("add", rf"\badd(?:ing)? ({_NUMBER}) and ({_NUMBER}){_NO_MORE}", r"\1 + \2"),
        ("sum of", rf"\bsum of ({_NUMBER}) and ({_NUMBER}){_NO_MORE}", r"\1 + \2"),
        ("subtract", rf"\bsubtract(?:ing)? ({_NUMBER}) from ({_NUMBER}){_NO_MORE}", r"\2 - \1"),
        (
            "multiply",
            rf"\bmultiply(?:ing)? ({_NUMBER}) (?:by|and) ({_NUMBER}){_NO_MORE}",
            r"\1 * \2",
        ),
        ("product", rf"\bproduct of ({_NUMBER}) and ({_NUMBER}){_NO_MORE}", r"\1 * \2"),
        ("divid", rf"\bdivid(?:e|ing) ({_NUMBER}) by ({_NUMBER}){_NO_MORE}", r"\1 / \2"),
    ]
]
_WHOLE = r"(?<![\w.)] [-+*/] )(?<![\w.)])(\d+)"  # and no operand of something else
_COMPARED = r"(?:(?<=since )|(?<=because )|^)(-?\d+) is"
_BOUND = r"(-?\d+)(?=[,.:;)]?(?: [a-z]{2}|$))(?! (?:plus|minus|times|and \d))"
QUOTIENT = re.compile(
    rf"{_WHOLE} *//? *(\d+) *(?:=|is|gives|→) *(?:quotient (?:of )?)?(\d+)[ ,(]*(?:(?:with|and) )?"
    r"(?:an? )?(?:remainder|rem|r)(?: of| is|:| =)? *(\d+)(?!\w|\.\d)\)?",
    re.IGNORECASE,
)
# What words say of whole numbers, as Python would write it.
IN_PYTHON = [
    (hint, re.compile(pattern), replacement)
    for hint, pattern, replacement in [
        ("/", QUOTIENT, r"divmod(\1, \2) = (\3, \4)"),
        (
            "leaves",
            r"/ (\d+) leaves (?:(?:a )?remainder (?:of )?)?(?=\d+(?! ?(?:with|rem|\.?\d)))",
            r"% \1 is ",
        ),
        ("divisible", rf"{_WHOLE} is divisible by (\d+)(?!\w|\.\d| ?[-+*/(])", r"\1 % \2 = 0"),
        ("self.", r"\bself\.(?=\w+\()", ""),
        ("empty string", r"(?<=returns )(?:an|the) empty string", "''"),
        ("empty list", r"(?<=returns )(?:an|the) empty list", "[]"),
        ("or equal", rf"{_COMPARED} less than or equal to {_BOUND}", r"\1 <= \2 = True"),
        ("or equal", rf"{_COMPARED} greater than or equal to {_BOUND}", r"\1 >= \2 = True"),
        ("less than", rf"{_COMPARED} less than {_BOUND}", r"\1 < \2 = True"),
        ("greater than", rf"{_COMPARED} greater than {_BOUND}", r"\1 > \2 = True"),
        (
            "binary",
            rf"(?:binary \w+ of {_WHOLE}|{_WHOLE} in binary) is:? +([01]+)(?![\w.,]\d| \d|\w)",
            r": \1\2 = \3_2",
        ),
        ("_", r"(?<![\w.])(\d[\da-zA-Z]*)_\(?([2-9]|[1-3]\d)\b\)?", r"int('\1', \2)"),
    ]
]


EITHER = re.compile(r"(?:, )?(?:or|/)(?: \w+)?$|\. if not ,$")


def with_operators(text: str) -> str:
    """ "8 minus 2" and "subtract 2 from 8" are `8 - 2`."""
    lower = text.lower()
    for hint, pattern, replacement in _IN_WORDS:
        if hint in lower:
            text = pattern.sub(replacement, text)
    return text
