"""Planting one fault of a known kind in a reference trace, and reducing in any order.

Faults are made without the checker's own machinery, and kept only when they are unambiguous:
the line is false, and the mere editing of tokens could not also be a wrong rule.
"""

from dataclasses import dataclass

from icl_harness.calculus.forms import TOKEN
from icl_harness.calculus.parser import ParseError
from icl_harness.calculus.reducer import contract, instantiate, matching_rule, normal_form, trace
from icl_harness.calculus.terms import (
    LITERAL,
    NUMBER,
    Kind,
    literal,
    occurrences,
    rewrite,
    subterms,
    variables,
)

RULE_KINDS = ["non_termination", "early_stop", "wrong_case", "miscalculation"]
TOKEN_KINDS = ["wrong_order", "token_drop", "token_insert", "token_substitution"]
KINDS = RULE_KINDS + TOKEN_KINDS


@dataclass
class Planted:
    reply: str
    line: int
    kind: str


def as_reply(terms, notation):
    return "\n".join(f"= {notation.show(term)}" for term in terms)


def any_order(problem, random):
    """A correct trace that contracts one redex a line, anywhere in the term."""
    lines = [problem]
    while found := [(r, put) for r, put in occurrences(lines[-1], in_values=False) if contract(r)]:
        redex, put = random.choice(found)
        lines.append(put(contract(redex)))
    return lines[1:]


def plant(problem, notation, kind, random):
    """A reply whose first false line has this kind, or None where the attempt made none."""
    lines = [problem, *trace(problem)]
    number = random.randrange(1, len(lines))
    before, right = lines[number - 1], lines[number]
    by_rule = {name: wrong_lines(before, name) for name in RULE_KINDS}
    if kind in RULE_KINDS:
        text = by_rule[kind] and notation.show(random.choice(by_rule[kind]))
    else:
        text = _edited(right, notation, kind, random)
    if not text:
        return None
    try:
        wrong = notation.parse(text, problem.sort)
    except ParseError:
        wrong = None
    if wrong is not None and normal_form(wrong) is normal_form(problem):
        return None
    if any(wrong in found for name, found in by_rule.items() if name != kind):
        return None
    if kind in TOKEN_KINDS and wrong is not None and _changes_only_results(before, wrong):
        return None
    # Without its first minus, `6 - -4` is just as much `6 - 4`, a change to the number.
    if wrong is not None and "-" in text and _numbers(notation.show(wrong)) != _numbers(text):
        return None
    # The model carries on from its mistake if that is a term, and otherwise recovers.
    after = lines[number + 1 :] if wrong is None else trace(wrong)
    parts = [as_reply(lines[1:number], notation), f"= {text}", as_reply(after, notation)]
    return Planted("\n".join(filter(None, parts)), number, kind)


def _outermost_redexes(term):
    found = []
    rewrite(term, lambda part: (found.append(part) or part) if contract(part) else None)
    return found


def wrong_lines(before, kind):
    """The reference step, with one of its redexes contracted wrongly."""
    return [
        rewrite(before, lambda part, r=redex, w=wrong: w if part is r else contract(part))
        for redex in _outermost_redexes(before)
        for wrong in _wrong_results(redex, kind)
    ]


def _wrong_results(redex, kind):
    function, result = redex.symbol, contract(redex)
    if function.kind is Kind.OPERATOR:
        applies = kind == "miscalculation" and result.sort == NUMBER
        return [literal(result.value + change) for change in (1, 2, 10)] if applies else []
    rule, bindings = matching_rule(redex)
    index = function.principal
    calls = [(c, put) for c, put in occurrences(rule.rhs) if c.symbol.kind is Kind.FUNCTION]
    sides = []
    if kind == "non_termination" and not calls and redex.args and function.name != "if":
        args = rule.lhs.args
        sides = [
            put(function(*args[:index], part, *args[index + 1 :]))
            for part, put in occurrences(rule.rhs)
            if part.sort == function.sort == args[index].sort and not part.args
        ]
    elif kind == "early_stop":
        own = [(call, put) for call, put in calls if call.symbol is function]
        sides = [put(c.args[index]) for c, put in own if c.args[index].sort == c.sort]
    elif kind == "wrong_case":
        mine = variables(rule.lhs)
        for other in function.rules:
            theirs = variables(other.lhs)
            if [v.sort for v in theirs] == [v.sort for v in mine]:
                side = instantiate(other.rhs, dict(zip(theirs, mine, strict=True)))
                sides += [side] if set(variables(side)) >= set(variables(rule.rhs)) else []
    return [instantiate(side, bindings) for side in sides]


def _changes_only_results(before, wrong):
    """An edit to the result of an operation is just as much a miscalculation."""
    pairs = [(before, wrong)]
    for old, new in pairs:
        if old is new or (contract(old) and old.symbol.kind is Kind.OPERATOR and new.is_value):
            continue
        if contract(old) is not new:
            if old.symbol is not new.symbol or old.is_value or len(old.args) != len(new.args):
                return False
            pairs += zip(old.args, new.args, strict=True)
    return True


def _edited(right, notation, kind, random):
    tokens = _signed_tokens(notation.show(right))
    has_literals = any(part.symbol is LITERAL for part in subterms(right))
    numbers = [i for i, t in enumerate(tokens) if has_literals and t.lstrip("-").isdecimal()]
    at = random.randrange(len(tokens))
    if len(tokens) < 3:
        return None
    if kind == "wrong_order":
        if len(numbers) < 2:
            return None
        one, other = random.sample(numbers, 2)
        tokens[one], tokens[other] = tokens[other], tokens[one]
    elif kind == "token_drop" and right.symbol.kind is Kind.LIST and random.random() < 0.3:
        at = random.randrange(len(right.args))  # a whole item, which may be a long call
        return notation.show(right.symbol(*right.args[:at], *right.args[at + 1 :]))
    elif kind == "token_drop":
        if tokens[at] in _function_words(notation):  # that is how an early stop looks
            return None
        del tokens[at]
    elif kind == "token_insert":
        if tokens[at] in _function_words(notation):  # and that, a call that goes on
            return None
        tokens.insert(at, tokens[at])
    elif numbers:
        tokens[random.choice(numbers)] = str(random.randrange(1000, 2000))
    else:
        words = [
            f.tokens[0]
            for s, f in notation.forms.items()
            if s.kind is Kind.CONSTRUCTOR and f.tokens
        ]
        if tokens[at] not in words:
            return None
        tokens[at] = random.choice(words)
    return " ".join(tokens)


def _function_words(notation):
    forms = (form for symbol, form in notation.forms.items() if symbol.kind is Kind.FUNCTION)
    return {token for form in forms for token in form.tokens if token[0].isalpha()}


def _numbers(text):
    return [token for token in _signed_tokens(text) if token.lstrip("-").isdecimal()]


def _signed_tokens(text):
    tokens = TOKEN.findall(text.replace("- ", "~ ").replace("-(", "~("))
    return " ".join(tokens).replace("- ", "-").replace("~", "-").split()
