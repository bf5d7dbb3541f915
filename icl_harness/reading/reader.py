"""From a text to its claims, in five passes. Nothing here knows whether a claim is true.

1. layout: lines, with wrapped terms joined, drawings undone and `tables` read
2. markup: plain rows, without Markdown, LaTeX or HTML
3. spans: runs of the task's tokens (`lexer`, `brackets`), with gaps of words between them
4. glossary: the terms that a span may mean (`spellings`)
5. linking: what each term is said to be (`places`, `carryover`), and how surely (`english`)
"""

from collections.abc import Callable, Iterable
from functools import lru_cache

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term, element_of
from icl_harness.reading.claims import Claim, Side
from icl_harness.reading.glossary import Glossary
from icl_harness.reading.layout import laid_out
from icl_harness.reading.lexer import Lexer
from icl_harness.reading.linking import Linker
from icl_harness.reading.markup import bare_step, numbered_parts
from icl_harness.reading.spans import Splitter
from icl_harness.reading.spellings import Speller
from icl_harness.reading.tables import Tables


def extract(
    text: str,
    notation: Notation,
    problem: Side,
    calls: Callable[[], Iterable[Term]],
    printed: Callable[[str, Term | None], Term | None],
    *,
    is_cut: bool = False,
) -> list[Claim]:
    """`calls` gives the problem's, which a text may write in short.

    `printed` may know a step's term from its text and the term before, which saves parsing.
    `is_cut` says that the token limit ended the text.
    """
    assert problem.term is not None
    lexer, speller = _tools(notation, problem.term.sort)
    splitter = Splitter(lexer)
    glossary = Glossary(problem.term, lexer, speller, calls)
    linker = Linker(problem, glossary)
    parameters = map(notation.variable_name, problem.term.symbol.parameters)
    tables = Tables(glossary.function_word, list(parameters))
    gives_list = element_of(problem.term.sort) is not None
    lines = list(laid_out(numbered_parts(text), lexer, tables, gives_list=gives_list))
    for line in lines:
        ends_early = is_cut and line is lines[-1]
        step = None if ends_early else bare_step(line.text)
        if step and (term := printed(step[2:], linker.carryover.ends[-1].term)):
            linker.read_step(Side(line.number, [], (term,), row=step, start=2, end=len(step)))
            continue
        for row in splitter.rows(line, is_cut=ends_early):
            linker.read(row)
    return linker.claims


@lru_cache(maxsize=64)
def _tools(notation: Notation, sort: str) -> tuple[Lexer, Speller]:
    return Lexer(notation, sort), Speller(notation)
