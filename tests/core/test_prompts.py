import json

import pytest

ASK = ["run", "--task", "succ", "--depth", "3", "--model", "gpt-4", "--dry-run"]
SEQUENTIAL = [*ASK, "--examples", "sequential", "--shots", "3"]


def test_a_prompt_in_full(quick_cli, tmp_path):
    """Any change to what is asked shows up here."""
    assert quick_cli(*SEQUENTIAL).stdout.startswith(
        """\
--- user
S gives the successor of a binary number.

The rules:
S(01) = X0 01
S(X0 p) = X1 p
S(X1 p) = X0 S(p)

Reduce the expression to its value. Each line starts with "= " and holds the whole expression, \
with every outermost part that can be reduced taken one step further. Write nothing else.

S(01)
--- assistant
= X0 01
--- user
S(X0 01)
--- assistant
= X1 01
--- user
S(X1 01)
--- assistant
= X0 S(01)
= X0 X0 01
--- user
S(X1 X1 01)

100 requests"""
    )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("style", "shown"), [("direct", "= X0 X0 01"), ("step", "= X0 S(01)")])
def test_examples_follow_the_style(quick_cli, style, shown):
    prompt = quick_cli(*SEQUENTIAL, "--style", style).stdout
    assert f"S(X1 01)\n--- assistant\n{shown}\n--- user" in prompt


def test_hidden_rules_and_permuted_symbols_give_nothing_away(quick_cli):
    hidden = quick_cli(*SEQUENTIAL, "--rules", "hidden").stdout
    assert "successor" not in hidden
    assert "S(X0 p)" not in hidden
    permuted = quick_cli(*SEQUENTIAL, "--symbols", "permuted", "--notation", "natural").stdout
    assert "f(p b) = f(p) a" in permuted
    assert not any(word in permuted for word in ("successor", "X0", "X1", "S("))


def test_no_shots_is_one_message(quick_cli):
    prompt = quick_cli(*ASK, "--shots", "0").stdout
    assert (prompt.count("--- "), "The rules:" in prompt) == (1, True)


@pytest.fixture
def own_template(tmp_path):
    (tmp_path / "mine").mkdir()
    return (tmp_path / "mine" / "trace.jinja").write_text


def test_a_folder_overrides_a_template(quick_cli, own_template):
    own_template(
        "{% for e in examples %}{{ e.problem }} is {{ e.answer }}; {% endfor %}{{ problem }}"
    )
    assert quick_cli(*SEQUENTIAL, "--prompts", "mine").stdout.startswith(
        "--- user\nS(01) is X0 01; S(X0 01) is X1 01; S(X1 01) is X0 X0 01; S(X1 X1 01)\n"
    )


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ exampels }} {{ problem }}", "'exampels' is undefined"),
        ("\n{% for %}", "trace.jinja, line 2"),
        ("{{ problem }} and {{ problem }}", "once"),
        ("{% call message('robot') %}{{ problem }}{% endcall %}", "no role"),
        ("Hello {% call message('user') %}{{ problem }}{% endcall %}", "outside its message"),
        ("{{ rules.__class__.__mro__ }}{{ problem }}", "unsafe"),
    ],
)
def test_a_bad_template_gets_its_cause(quick_cli, own_template, template, cause):
    own_template(template)
    assert cause in quick_cli(*ASK, "--prompts", "mine", status=2).stderr


def test_the_stored_prompt_is_the_one_shown(quick_cli, tmp_path):
    shown = quick_cli(*ASK).stdout
    quick_cli("run", "--task", "succ", "--depth", "3", "--model", "reference", "--out", "run")
    first = json.loads((tmp_path / "run" / "problems.jsonl").read_text().splitlines()[0])
    assert shown.startswith(
        "".join(f"--- {m['role']}\n{m['content']}\n" for m in first["messages"])
    )
