"""The rules that a reply states, with every doubt about them kept.

Where a reply can be taken in several ways, each way is a candidate, and a grade stands only if
they all get it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

from icl_harness.calculus.terms import BOOL, NUMBER, Kind, Rule, Symbol, variables
from icl_harness.reading.markup import numbered_lines
from icl_harness.reading.thinking import split_thinking
from icl_harness.rules.reading import wording
from icl_harness.rules.reading.equations import Equation, Sentence, find_equations
from icl_harness.rules.reading.items import Group, tokens_of
from icl_harness.rules.reading.lexicon import Lexicon, key
from icl_harness.rules.reading.rivals import RuleSets, Stated
from icl_harness.rules.reading.terms import read_rule

MAX_CHARACTERS, MAX_EQUATIONS = 50_000, 300
_MAX_SIGNATURES, _MAX_ARGUMENTS, _MAX_HELPERS = 200, 4, 6
_QUOTED = 200


@dataclass(frozen=True)
class Reading:
    doubt: str | None  # why the reply cannot be graded at all
    candidates: Sequence[list[Rule]] = ()  # written on the task's function; the last is likeliest
    prose: Sequence[str] = ()  # what the reply says besides its rules
    drafts: Sequence[list[Rule]] = ()  # unlikely candidates: they can only prevent `incorrect`
    splits_a_case: bool = False


def read_rules(text: str, lexicon: Lexicon) -> list[Reading]:
    """One reading for each function of the reply that could be the task's."""
    text = "\n".join(line for _, line in numbered_lines(split_thinking(text).text)).strip()
    if len(text) > MAX_CHARACTERS:
        return [Reading(f"The reply has more than {MAX_CHARACTERS:,} characters.")]
    equations, prose = find_equations(text, lexicon)
    if len(equations) > MAX_EQUATIONS:
        return [Reading(f"The reply has more than {MAX_EQUATIONS} equations.")]
    are_bare = not any(equation.function and equation.variables(lexicon) for equation in equations)
    for index, equation in enumerate(equations):
        if (are_bare or "base case" in equation.lead.lower()) and _is_bare_rule(equation, lexicon):
            equations[index] = replace(equation, function=lexicon.entry)
    prose += [Sentence(e.text, e.row) for e in equations if not e.function]
    equations = [equation for equation in equations if equation.function]
    return [
        _Reader(equations, list(prose), entries, lexicon).reading()
        for entries in _possible_entries(equations, lexicon)
    ]


def _is_bare_rule(equation: Equation, lexicon: Lexicon) -> bool:
    """`X0 p → X1 p`. Not `X1 p → X0 (p)`, where the brackets may mean a call, as in the paper."""
    left, right = equation.arguments, equation.links[0]
    has_symbol = any(
        lexicon.is_constructor(t) or lexicon.is_entry(t) for t in tokens_of(left + right)
    )
    groups = (item for item in right if isinstance(item, Group) and item.opener == "(")
    may_call = any(len(group.items) == 1 and not group.glued for group in groups)
    is_symbol = len(left) == 1 and key(str(left[0])) in lexicon.prefixes
    return not equation.function and has_symbol and not may_call and not is_symbol


def _possible_entries(equations: list[Equation], lexicon: Lexicon) -> list[set[str]]:
    """The names that stand for the task's function: its own, and those that no other one calls."""
    names = list(dict.fromkeys(key(equation.function) for equation in equations))
    helpers = {name for e in equations for name in e.calls - {key(e.function)}}
    helpers = (helpers | lexicon.functions.keys()) - lexicon.entries
    entries = set(names) - helpers
    return [entries] if entries or not names else [{name} for name in names[:_MAX_HELPERS]]


class _Reader:
    """Reads each equation, and tells rules from worked examples and from explanations."""

    def __init__(
        self, equations: list[Equation], prose: list[Sentence], entries: set[str], lexicon: Lexicon
    ) -> None:
        self._equations, self._prose, self._lexicon = equations, prose, lexicon
        self._blocks_of_rules = {e.block for e in equations if e.variables(lexicon)}
        named = dict.fromkeys(sorted(entries | lexicon.entries), lexicon.function)
        self._functions = self._with_helpers(named)
        self._rules = [(equation, self._read(equation, self._functions)) for equation in equations]

    def reading(self) -> Reading:
        stated: Stated = []
        examples: list[Rule] = []
        unread: list[Equation] = []
        for equation, rule in self._rules:
            is_example = self._is_example(equation)
            if rule is not None and is_example:
                examples.append(rule)
            elif rule is not None and not _is_law(equation, rule):
                stated.append((equation, rule))
            elif rule is not None or is_example or self._only_explains(equation):
                self._prose.append(Sentence(equation.text, equation.row))
            else:
                unread.append(equation)
        sets = RuleSets(stated, self._prose)
        if unread := [equation for equation in unread if equation.row >= sets.standing_from]:
            return Reading(f"This rule could not be read: `{unread[0].text[:_QUOTED]}`.")
        if not any(rule.lhs.symbol is self._lexicon.function for _, rule in stated):
            return Reading("The reply states no formal rule.")
        if sets.retraction is not None:
            return Reading(f"The reply may take its rules back: `{sets.retraction[:_QUOTED]}`.")
        *rivals, last = sets.candidates()
        if examples:  # a case that is given only as a worked example may be meant as a rule
            rivals.append(last + examples)
        prose, drafts = [sentence.text for sentence in self._prose], sets.drafts()
        ranked = sorted(last, key=lambda rule: len(variables(rule.lhs)) - rule.lhs.size)
        if any(map(wording.RANKS.search, prose)):
            rivals.append(ranked)
        elif drafts:  # the order of separate blocks need not be an order of priority
            drafts.append(ranked)
        return Reading(None, [*rivals, last], prose, drafts, sets.splits_a_case)

    def _read(self, equation: Equation, functions: dict[str, Symbol]) -> Rule | None:
        function, lexicon = functions.get(key(equation.function)), self._lexicon
        is_guarded = wording.restricts(
            f"{equation.lead} {equation.remark}", equation.variables(lexicon)
        )
        if function is None or is_guarded or wording.DISOWNS.search(equation.lead):
            return None
        rule = read_rule(function, equation.arguments, equation.results, lexicon, functions)
        return None if rule is None or _has_unknown_constructor(rule) else rule

    def _with_helpers(self, functions: dict[str, Symbol]) -> dict[str, Symbol]:
        """Give each helper the first signature under which every rule that has it is read."""
        helpers = [e for e in self._equations if key(e.function) not in functions]
        written = {key(equation.function): equation.function for equation in helpers}
        rules = helpers + [e for e in self._equations if e.variables(self._lexicon)]
        uses = [(equation, {key(equation.function), *equation.calls}) for equation in rules]
        tries = iter(range(_MAX_SIGNATURES * min(len(written), _MAX_HELPERS)))

        def extend(known: dict[str, Symbol], waiting: list[str]) -> dict[str, Symbol] | None:
            if not waiting:
                return known
            name, *others = waiting
            ready = [equation for equation, used in uses if name in used and not used & {*others}]
            for (*takes, gives), _ in zip(self._signatures(name), tries, strict=False):
                more = known | {name: Symbol(written[name], Kind.FUNCTION, gives, tuple(takes))}
                if all(self._read(e, more) for e in ready) and (found := extend(more, others)):
                    return found
            return None

        return extend(functions, list(written)[::-1][:_MAX_HELPERS]) or functions

    def _signatures(self, name: str) -> Iterator[Sequence[str]]:
        lexicon = self._lexicon
        for known in filter(None, [lexicon.functions.get(name), *lexicon.functions.values()]):
            yield (*known.argument_sorts, known.sort)
        sorts = dict.fromkeys([*lexicon.notation.sorts, BOOL, NUMBER])
        for length in range(2, _MAX_ARGUMENTS + 2):
            yield from islice(product(sorts, repeat=length), _MAX_SIGNATURES)

    def _is_example(self, equation: Equation) -> bool:
        numbers = (token for token in tokens_of(equation.arguments) if token.isdecimal())
        has_data = any(number.lstrip("0") not in ("", "1", "2") for number in numbers)
        if equation.variables(self._lexicon) and not has_data:
            return False
        is_worked = len(equation.links) > 1 and bool(equation.calls & self._functions.keys())
        if is_worked or wording.CHECKED.search(f"{equation.lead} {equation.remark}"):
            return True
        if equation.block in self._blocks_of_rules and not has_data:
            return False
        earlier = (e for e in self._equations if e.block < equation.block)
        start = max((e.row for e in earlier if e.block in self._blocks_of_rules), default=-1)
        above = " ".join(s.text for s in self._prose if start < s.row <= equation.row)
        return wording.announces_examples(above)

    def _only_explains(self, equation: Equation) -> bool:
        """As do `S(5) = 6`, `S(n) = n + 1` and `value(X0 p) = 2 * value(p)`."""
        lexicon, name = self._lexicon, key(equation.function)
        pattern = [token for token in tokens_of(equation.arguments) if token not in "()[],"]
        names = equation.variables(lexicon)
        is_general = names or "^" in pattern or "..." in pattern
        if not is_general or wording.DISOWNS.search(equation.lead):
            return True
        if names == pattern and not equation.calls & {key(e.function) for e in self._equations}:
            return not any(map(lexicon.is_constructor, tokens_of(equation.links[0])))
        read = [other for other, rule in self._rules if rule is not None]
        is_used = any(name in other.calls or key(other.function) == name for other in read)
        return not is_used and any(lexicon.is_entry(other.function) for other in read)


def _is_law(equation: Equation, rule: Rule) -> bool:
    """`f[(t)] = f[t]` and `add x y = add y x` say something of a function, and define no case."""
    lhs, rhs = rule.lhs, rule.rhs
    if lhs is rhs:
        return equation.results[0][1:] != equation.arguments
    return rhs.symbol is lhs.symbol and set(rhs.args) == set(lhs.args) == set(variables(lhs))


def _has_unknown_constructor(rule: Rule) -> bool:
    """In `add(Z, m) = m`, Z is a constructor that the task lacks, and no variable."""
    bound = variables(rule.lhs)
    if any(wording.CONSTANT.fullmatch(term.symbol.name) for term in bound):
        return True
    unused = [term.symbol.name for term in bound if term not in variables(rule.rhs)]
    looks_constant = any(name[0].isupper() or (len(name) > 2 and name[0] != "_") for name in unused)
    return looks_constant and bound == list(rule.lhs.args)
