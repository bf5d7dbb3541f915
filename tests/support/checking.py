from icl_harness.checking.styles import check_reply
from icl_harness.problems.task import load_task

# A problem of each task, by the names that the tests use for them.
PROBLEMS = {
    "succ": ("succ", None, "S(X1 X1 X0 X1 01)"),
    "natural": ("succ", "natural", "S(01 X1 X0 X1 X1)"),
    "tree": ("inorder", None, "inorder[50 (20 LEAF (30 LEAF LEAF)) (70 LEAF LEAF)]"),
    "coq": ("preorder", "coq", "preorder (Branch 5 (Branch 2 Leaf Leaf) Leaf)"),
    "add": ("add", None, "add (S (S I)) (S I)"),
    "sum": ("arithmetic", None, "((8 - 3) - (2 + (-6 - 1)))"),
    "product": ("arithmetic", None, "1200 * 3 - -40 / 8"),
    "logic": ("boolean", None, "eval (And (Const true) (Not (Const false)))"),
    "minus": ("minus-counting", None, "pos[(4 - (1 - 6))]"),
}


def verdict_on(problem, reply, symbols=None, **options):
    """`problem` is a key of `PROBLEMS`, or such a triple."""
    name, notation_name, text = PROBLEMS.get(problem, problem)
    task = load_task(name)
    notation = task.notation(notation_name, symbols)
    return check_reply(task.read_term(text, notation), reply, notation, **options)


def first_error(verdict):
    return (verdict.error.kind, verdict.error.line) if verdict.error else None
