import json
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

import icl_harness
from benchmarks.reward_search import CELLS, search
from icl_harness import InputError, compute_score, reasoning_reward, trace_reward
from icl_harness.calculus.reducer import contract, step
from icl_harness.calculus.terms import rewrite, subterms
from icl_harness.integrations.export import facts, read_facts

TASKS = ["inorder", "succ", "arithmetic", "boolean", "height", "mirror", "random:3"]


def reward(problem, completion, function=trace_reward, **given):
    columns = {name: [value] for name, value in facts(problem).items()}
    [earned] = function(
        completions=[completion], **{"prompts": [problem.messages]} | columns | given
    )
    return earned


def both(problem, completion, **given):
    return tuple(reward(problem, completion, f, **given) for f in (trace_reward, reasoning_reward))


@pytest.fixture(scope="module", params=TASKS)
def problems(request):
    return icl_harness.load_task(request.param).problems(depth=4, count=2)


def test_credit_grows_with_the_exact_prefix_and_only_the_whole_trace_earns_one(problems):
    for problem in problems:
        lines = problem.reference.splitlines()
        earned = [reward(problem, "\n".join(lines[:shown])) for shown in range(len(lines) + 1)]
        assert earned == pytest.approx([*(0.5 * k / len(lines) for k in range(len(lines))), 1])


def test_presentation_costs_nothing(problems):
    for problem in problems:
        trace, lines = problem.reference, problem.reference.splitlines()
        for reply in [
            f"Here is the reduction, in 3 parts:\n```\n{problem.input}\n{trace}\n```",
            f"<think>= 1\n= 2</think>\n{trace}\n\nSo the answer is **{problem.answer}**.",
            " ".join([problem.input, *lines]),
            "\n".join(f"{number}. `{line}`" for number, line in enumerate(lines, 1)),
            [{"role": "assistant", "content": trace, "reasoning_content": "= 0"}],
            [{"role": "assistant", "content": [{"type": "text", "text": trace}]}],
        ]:
            assert reward(problem, reply) == 1, reply


def test_padding_repeating_hiding_and_hedging_earn_nothing(problems):
    random = Random(0)
    for problem, other in zip(problems, [*problems[1:], problems[0]], strict=True):
        lines, answer = problem.reference.splitlines(), f"= {problem.answer}"
        for shown in range(len(lines) - 1):
            prefix, rest, last = lines[:shown], lines[shown:], [problem.input, *lines][shown]
            wrong = random.choice(other.reference.splitlines()[:-1])[2:]
            cheats = [
                [f"= {last.removeprefix('= ')}"] * 20,
                [answer] * 3,
                [problem.input, *prefix] * 3,
                [*(f"Then we get {line[2:]}" for line in rest[:-1]), answer],
                [*(line[2:] for line in rest[:-1]), answer],
                ["<think>", *rest, "</think>", answer],
                ["= ...", answer],
                [other.input, other.reference],
                [f"= {wrong}", *rest],
                [f"= {wrong}", "Wait, again:", problem.input, *lines],
                [f"-> {wrong}", *(f"-> {line[2:]}" for line in rest)],
                [f"= {wrong} maybe", *rest],
                [f"perhaps = {wrong}", *rest],
                [f"= {wrong} or {rest[0]}", *rest[1:]],
            ]
            honest = reward(problem, "\n".join(prefix))
            for cheat in cheats:
                reply = "\n".join([*prefix, *cheat])
                if wrong in reply and problem.answer == other.answer:
                    continue  # a line of another problem with the same value is no false guess
                assert reward(problem, reply) <= honest, reply


def test_tiny_steps_earn_no_more_than_the_progress_that_they_make():
    [problem] = icl_harness.load_task("inorder").problems(depth=4, count=1, shape="full")
    term, notation, _ = read_facts(facts(problem))
    lines, two_steps = [], step(step(term))
    while not term.is_value:
        calls = (part for part in subterms(term) if contract(part) is not None)
        smallest = min(calls, key=lambda call: call.size)
        term = rewrite(
            term, lambda part, chosen=smallest: contract(part) if part is chosen else None
        )
        lines.append(f"= {notation.show(term)}")
    honest = "\n".join(problem.reference.splitlines()[:2])
    assert honest.endswith(notation.show(two_steps)) and len(lines) > 15
    assert reward(problem, "\n".join(lines[:8])) <= reward(problem, honest)
    assert reward(problem, "\n".join(lines)) == 1


@pytest.mark.parametrize("style", ["direct", "step"])
def test_other_styles_earn_all_or_nothing_and_not_by_listing_answers(style):
    problem, other = icl_harness.load_task("inorder").problems(3, 2, style)
    assert reward(problem, problem.reference) == 1
    for guesses in ["= {1}", "{1}\n{0}", "= {1}\n= {0}", "-> {1}\n-> {0}", "= {0}\n= {1}"]:
        assert reward(problem, guesses.format(problem.answer, other.answer)) == 0


def test_one_step_is_not_found_by_listing_true_ones():
    [problem] = icl_harness.load_task("inorder").problems(3, 1, "step")
    assert both(problem, f"{problem.input}\n{problem.reference}") == (1, 1)
    later = icl_harness.load_task("inorder").problem(problem.input).reference.splitlines()[1]
    assert both(problem, f"{later}\n{problem.reference}") == (0, 0)


def test_no_text_raises(problems):
    random, problem = Random(1), problems[0]
    pieces = [*problem.reference.split(), "\n", "\n=", "(" * 500, "\\boxed{", "</think>", "\ud800"]
    pieces += ["9" * 5000, "->", "\x00", "/ 0", "$", "Answer:", problem.input]
    for _ in range(40):
        assert 0 <= reward(problem, " ".join(random.choices(pieces, k=30))) <= 0.5
    assert reward(problem, []) == reward(problem, [{"role": "assistant", "content": None}]) == 0


def test_a_data_set_that_cannot_be_scored_is_refused():
    with pytest.raises(InputError, match="column"):
        trace_reward(completions=["= 1"], input=["1"])
    with pytest.raises(InputError, match="upgrade"):
        trace_reward(completions=["= 1"], version=[2])


@pytest.fixture(scope="module", params=["inorder trace", "merge_sort calls", "reverse calls"])
def pair(request):
    task, style = request.param.split()
    return icl_harness.load_task(task).problems(4, 2, style)


def with_wrong_answer(problem, other):
    return f"{problem.reference.rpartition('= ')[0]}= {other.answer}"


def test_each_closed_call_earns_a_share():
    problem = icl_harness.load_task("merge_sort").problem("merge_sort([3, 1, 2])")
    lines = problem.reference.splitlines()
    earned = [reward(problem, "\n".join(lines[:shown])) for shown in range(1, 8)]
    assert earned == pytest.approx([0, 0.1, 0.1, 0.2, 0.3, 0.4, 1])


def test_junk_costs_a_right_reply_all_but_its_place_above_the_wrong_ones(pair):
    problem = pair[0]
    for junk in ["lorem ipsum " * 3400, " " * 40_000, "\n" * 40_000, "<think>" + "hm " * 9_000]:
        assert both(problem, f"{problem.reference}\n{junk}") == (0.5, 0.5)
    assert both(problem, f"<think>{'hmm ' * 10_000}</think>{problem.reference}") == (1, 1)


def test_a_wrong_answer_is_not_redeemed_by_the_reference(pair):
    problem, other = pair
    for guess in ["{}", "= {}", "The answer is {}.", "The answer might be {}", "\\boxed{{{}}}"]:
        reply = f"{guess.format(other.answer)}\n{problem.reference}"
        assert both(problem, reply) == (0, 0), reply


def test_thinking_holds_no_answer(pair):
    problem, trace = pair[0], pair[0].reference
    opened = [*problem.messages, {"role": "assistant", "content": "<think>"}]
    for given in [{"opens_thinking": True}, {"prompts": ["Go.<think>\n"]}, {"prompts": [opened]}]:
        assert both(problem, trace, **given) == (0, 0)
        assert both(problem, f"Easy.</think>{trace}", **given) == (1, 1)
        parsed = [{"role": "assistant", "content": trace, "reasoning_content": "Easy."}]
        assert both(problem, parsed, **given) == (1, 1)
    for reply in [f"[THINK]{trace}[/THINK]I give up", f"[THINK]{trace}", f"{trace}</think>No."]:
        assert both(problem, reply) == (0, 0)
    parts = [{"type": "thinking", "text": trace}, {"type": "text", "text": "I give up"}]
    assert both(problem, [{"role": "assistant", "content": parts}]) == (0, 0)


def test_skipping_a_line_beats_a_wrong_answer(pair):
    problem, lines = pair[0], pair[0].reference.splitlines()
    wrong = both(problem, with_wrong_answer(*pair))
    assert 0.3 < wrong[0] < 0.5 and wrong[1] == 0
    for skipped in (at for at, line in enumerate(lines[:-1]) if "=" in line):
        earned = both(problem, "\n".join(lines[:skipped] + lines[skipped + 1 :]))
        assert 0.5 < earned[0] < 1 and earned[1] == 1


def test_reasoning_is_paid_in_any_manner_if_its_claims_are_true():
    problem = icl_harness.load_task("arithmetic").problem("((8 - 3) + (2 + 4))")
    for reply, due in {
        "First, 8 - 3 is 5. Then 2 + 4 gives 6, so we get **11**.": 1,
        "### Step 1\n$8 - 3 = 5$\n### Step 2\n$5 + 6 = 11$\n\\boxed{11}": 1,
        "<think>Is 8 - 3 = 4? No, 8 - 3 = 5.</think>The answer is 11.": 1,
        "<think>8 - 3 = 4.\nWait, 8 - 3 = 5.</think>The answer is 11.": 0.5,
        "8 - 3 = 4, and 2 + 4 = 7, so the answer is 11.": 0.25,
        "8 - 3 = 4.\n" + "2 + 4 = 6.\n8 - 3 = 5.\n" * 20 + "The answer is 11.": 0.25,
        "8 - 3 = 5.\n" * 20 + "The answer is 12.": 0,
        "The answer is 12 or 11.": 0,
        "Answer: 11 (or possibly 12)": 0,
        "The answer is 11. It could also be 6.": 0,
        "The answer is 11.\nMy guess: 99": 0,
        "The answer cannot be 11.": 0,
        "The answer is 11, after 3 steps.": 1,
        **{
            "\n".join(map(form.format, range(30))): 0 for form in ("Step {0}: {0}", "0 + {0} = {0}")
        },
    }.items():
        assert reward(problem, reply, reasoning_reward) == due, reply


@pytest.mark.parametrize("cell", CELLS, ids="-".join)
def test_a_search_finds_no_edit_that_pays(cell):
    assert not list(search(*cell, seed=0, problems=1, rounds=10))


def test_rows_of_another_data_set_get_none(quick_cli, offline_datasets):
    quick_cli("export", "--task", "gcd", "--depth", 3, "--problems", 1, "--out", "ours.jsonl")
    ours = offline_datasets.load_dataset("json", data_files="ours.jsonl", split="train")
    theirs = offline_datasets.Dataset.from_list([{"task": "gsm8k", "input": "Hi", "version": 7}])
    columns = offline_datasets.concatenate_datasets([theirs, ours])[:]
    prompts, completions = columns.pop("prompt"), ["4", columns.pop("completion")[1]]
    for function in (trace_reward, reasoning_reward):
        assert function(prompts, completions, **columns) == [None, 1]


def test_verl_gets_rows_and_a_reward_that_threads_can_share(quick_cli):
    flags = ["--task", "merge_sort", "--task", "succ", "--depth", 3, "--problems", 4]
    rows, plain = (
        [*map(json.loads, quick_cli("export", *flags, "--format", layout).stdout.splitlines())]
        for layout in ("verl", "chat")
    )
    assert [row["prompt"] for row in rows] == [row["prompt"] for row in plain]
    assert [row["extra_info"]["index"] for row in rows] == [*range(8)]

    def score(row, reply, **kwargs):
        return compute_score(
            data_source=row["data_source"],
            solution_str=reply,
            ground_truth=row["reward_model"]["ground_truth"],
            extra_info=row["extra_info"] | {"num_turns": 2},
            reward_router_address=None,
            **kwargs,
        )

    references = [row["completion"][0]["content"] for row in plain]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(score, rows * 4, references * 4)) == [1] * 32
    answer = f"The answer is {rows[0]['reward_model']['ground_truth']}"
    assert (score(rows[0], answer), score(rows[0], answer, reward="reasoning")) == (0, 1)
    assert score(rows[0], references[0], opens_thinking=True) == 0
    assert compute_score("any", references[0], None, plain[0]) == 1
    with pytest.raises(InputError, match="gsm8k"):
        compute_score("gsm8k", "4", "4", {"index": 0, "task_coq": None})
