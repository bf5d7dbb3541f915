from icl_harness.checking.styles import STYLES, check_reply
from icl_harness.languages import Source
from icl_harness.problems.task import Task, load_task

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


def python_problem(source, call):
    """The term and its notation."""
    name = call.partition("(")[0]
    task = Task(name, Source(language="python", text=source, settings=f'function = "{name}"'))
    return task.read_term(call, task.notation()), task.notation()


def python_verdict(source, call, reply=None, style="calls", **options):
    """Of the reference, if no reply is given."""
    problem, notation = python_problem(source, call)
    reply = STYLES[style].reference(problem, notation) if reply is None else reply
    return check_reply(problem, reply, notation, style, **options)
