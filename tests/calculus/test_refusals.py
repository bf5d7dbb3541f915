"""What cannot be a task is refused with its line and cause, and never with a crash."""

import re
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from pathlib import Path
from random import Random

import pytest

from icl_harness.calculus.reducer import normal_form, trace
from icl_harness.calculus.terms import subterms
from icl_harness.errors import InputError
from icl_harness.languages.coq import read_program
from icl_harness.problems.task import load_task
from tests.support.tasks import COQ_TASKS, coq_task

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.v"))
TREE = "Inductive tree := Leaf | Node (v : nat) (l r : tree).\n"
SIZE = "Fixpoint size t := match t with Leaf => 0 | Node _ l r => S (size l + size r) end.\n"


def on_trees(cases, sort="nat"):
    return f"{TREE}Fixpoint f (t : tree) : {sort} :=\n  match t with\n{cases}\n  end."


@pytest.mark.parametrize(
    ("coq", "line", "cause"),
    [
        (on_trees("| Leaf => 0\n| Node v l r => f t"), 5, "not structural"),
        (on_trees("| Leaf => 0\n| Node v l r => f (Node v r l)"), 5, "not structural"),
        ("Fixpoint f n := match n with 0 => 0\n| S _ => f (n / 2) end.", 2, "not structural"),
        (
            "Fixpoint f n m {struct m} := match n with 0 => 1 + m | S p => f p m end.",
            1,
            "not struc",
        ),
        (on_trees("| Leaf => 0\n| Node v Leaf r => 1"), 3, "no case for `Node _ (Node _ _ _) _`"),
        (on_trees("| leaf => 0\n| Node v l r => 1"), 5, "is a constructor misspelt"),
        (on_trees("| Leaf => true\n| _ => 0"), 4, "gives a bool where a number is needed"),
        (on_trees("| Leaf => 0\n| Node l r => 1"), 5, "takes 3 argument(s), and has 2"),
        (on_trees("| Leaf => 0\n| Node val l r => v"), 5, "`v` is not defined"),
        (on_trees("| Leaf => 0\n| Node v l l => v"), 5, "bound twice"),
        (on_trees("| Leaf => 0\n| Node v l r => if v < 3 then 0 else 1"), 5, "compare with =?"),
        (on_trees("| Leaf => 0\n| _ => fun x => x"), 5, "`fun` is not supported"),
        (
            on_trees("| Leaf => []\n| _ => map (fun x => length (f t)) [1]", "list nat"),
            5,
            "not str",
        ),
        (on_trees("| _ => (fix g n := match n with 0 => 0\n| S _ => g n end) 3"), 5, "not struct"),
        (
            on_trees(
                "| _ => (fix g u := match u with Leaf => 0 | Node _ l _ => f l end)\n(Node 1 t t)"
            ),
            4,
            "not struct",
        ),
        ("Fixpoint f n m := match n with 0 => m\n| S _ => f (m mod S n) n end.", 2, "not struct"),
        (on_trees("| Node (0 | 1) l r => 0\n| Leaf => 1"), 3, "no case for `Node (S (S _)) _ _`"),
        (on_trees("| Leaf => 0\n| _ => -1"), 5, "use Z"),
        (on_trees("| _ => 0", "Z"), 2, "both nat and Z"),
        (on_trees('| _ => "ab"', "ascii"), 4, "one character is needed"),
        (on_trees('| _ => "é"', "string"), 4, "only printable ASCII"),
        (on_trees('| _ => "a"'), 4, "is a string where a number is needed"),
        (on_trees("| _ => 0", "positive"), 4, "is for numbers"),
        ('Fixpoint f s := match s with "" => 0\n| String "a" r => f r end.', 1, "no case for"),
        (on_trees("| Leaf => 0.\n| _ => 1"), 5, "remove the full stop"),
        (on_trees(f"| _ => {'(' * 99}0{')' * 99}"), 4, "nested more than 60"),
        (on_trees(f"| _ => [{'1 + 1; ' * 200}0]", "list nat"), 4, "more than 250 parts"),
        (TREE + "Fixpoint f t := match t with\nLeaf => None | _ => Some 1 end.", 3, "option nat"),
        (TREE + "Fixpoint f (g : nat -> nat) (t : tree) := 0.", 2, "functions as arguments"),
        (TREE + SIZE + "Fixpoint g (t : tree) : nat. Admitted.", 3, "as in FILE.v:NAME"),
        ("Section S. Variable k : nat.\nFixpoint f (n : nat) := k. End S.", 1, "`k` has no value"),
        (TREE + SIZE + "Function g t {measure size t} := 0.", 3, "`Function` is not supported"),
        (TREE + SIZE + "Program Fixpoint g t {measure (size t)} := 0.", 3, "only structural"),
        (TREE + SIZE + "fixpoint g t := size t.", 3, "write Fixpoint"),
        (TREE + SIZE + "Compute size Leaf\nFixpoint g t := size t.", 4, "needs a full stop"),
        (TREE + SIZE.rstrip(".\n"), 2, "needs a full stop"),
        (TREE + "(* to do\n" + SIZE, 2, "never closed"),
        (TREE.replace("nat", "char") + SIZE, 1, "the type `char` is unknown"),
        ("Record r := { x : nat }.\nFixpoint f (n : nat) (y : r) := n.", 1, "`Record` is not"),
        ("Parameter k : nat.\nFixpoint f (n : nat) := k.", 1, "`k` has no value"),
        ("Inductive v : nat -> Type := E : v 0.\nFixpoint f (x : v 0) := 0.", 1, "indexed types"),
        ("Inductive t A := C (x : A).\nFixpoint f (x : t bool) := 0.", 2, "only be a number"),
        ("Fixpoint f (x : option nat) :\noption bool := None.", 2, "one of option"),
        (
            "Module M. Definition plus (a b : nat) := a. End M.\n"
            "Definition g n := plus n n.\nFixpoint f n := M.plus (g n) n.",
            2,
            "two meanings",
        ),
    ],
)
def test_a_file_is_refused_with_its_line_and_cause(coq, line, cause):
    with pytest.raises(InputError, match=f"^my.v: line {line}: .*{re.escape(cause)}"):
        coq_task("my", coq)


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("version = 2", "version"),
        ("colour = 1", "no such setting"),
        ("function = ", "Invalid value"),
        ('function = "g"', "`g`, which is not defined"),
        ("sampling.values = [9, 1]", "from low to high"),
        ('sampling.depth = "steps"', "a datatype that is a plain chain"),
        ('sampling.signs = { Node = "+" }', "two operands"),
        ('notations.a.templates.Node = "{v}"', "needs 3 hole(s)"),
        ('notations.a.templates.Nod = "x"', "`Nod`, which the task does not define"),
        ('notations.a.templates.Leaf = "size"', "begin alike"),
        ('notations.a.templates.Node = "{l} {v} {r}"', "`a` is ambiguous"),
    ],
)
def test_bad_settings_are_refused(toml, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        coq_task("my", TREE + SIZE, toml).notation()


def test_the_command_says_it_in_one_line(quick_cli, tmp_path):
    (tmp_path / "my.v").write_text(TREE)
    result = quick_cli("reduce", "--task", "my.v", "Leaf", status=2)
    assert "my.v: there is no Fixpoint" in result.stderr


def mutated(text, donor, random):
    """The text with a few of its words dropped, doubled, or taken from the donor."""
    words, spare = (re.findall(r"\s*(?:[\w']+|:=|=>|\S)", t) for t in (text, donor))
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(words) + 1)
        words[at : at + random.randint(0, 2)] = random.choices(spare, k=random.randint(0, 2))
    return "".join(words)


def use(coq):
    with suppress(InputError):
        read_program(coq, total=False)
    task = coq_task("mutant", coq)
    notation = task.notation()
    for problem in islice(task.sampler().problems("0", 3), 2):
        assert normal_form(problem).is_value
        for line in (problem, *trace(problem)):
            assert notation.parse(notation.show(line), task.sort) is line


def test_a_mutated_file_is_refused_or_works():
    texts, random, worked = [path.read_text("utf-8") for path in PROGRAMS], Random(0), 0
    for _ in range(1000):
        try:
            use(mutated(random.choice(texts), random.choice(texts), random))
            worked += 1
        except InputError as error:
            assert re.search(r"line \d+: |no Fixpoint|needs an argument", str(error))
    assert worked > 60


def test_a_mutated_term_is_refused_or_reads_back():
    random, read = Random(0), 0
    for task in map(load_task, [*COQ_TASKS, *PROGRAMS]):
        problem = next(task.sampler().problems("0", 3))
        for notation in map(task.notation, task.notation_names):
            lines = [notation.show(line) for line in (problem, *trace(problem))]
            donor = " ".join([*sorted(notation.vocabulary), "-1 2.5 0 , nil"])
            for _ in range(150):
                try:
                    term = notation.parse(mutated(random.choice(lines), donor, random), task.sort)
                    assert normal_form(term).sort == task.sort
                except InputError:
                    continue
                read += 1
                if all(not isinstance(part.value, Fraction) for part in subterms(term)):
                    assert notation.parse(notation.show(term), task.sort) is term
    assert read > 500
