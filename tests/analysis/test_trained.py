"""The commands on tiny trained networks, and their results beside plain loops."""

import pytest
import torch

from icl_harness.networks.card import END, PAD
from icl_harness.networks.checkpoint import load_checkpoint
from icl_harness.networks.transformer import Transformer
from icl_harness.training.data import create_dataset
from icl_harness.training.recipe import Recipe

CANDIDATE = """
from icl_harness.analysis import candidate

@candidate("echo", task="succ")
def echo(tape):
    {body}
"""


SPY = """
from icl_harness.analysis import candidate

@candidate("spy")
def spy(tape):
    if tape.problem is not None:
        with open("asked.txt", "a") as file:
            print(*tape.source, file=file)
    yield from tape.source
"""


@pytest.fixture
def trees(trained):
    data = {"depths": [2, 3], "count": 300, "held_out": 0.4}
    return trained("preorder", 150, data=data, language={"values": "1..8"})


@pytest.mark.parametrize(("network", "sizes"), [("successor", [4, 5, 6, 7]), ("trees", [])])
def test_no_problem_or_shape_was_trained_on(analyze, request, tmp_path, network, sizes):
    def shape(source):
        return tuple("0" if network == "trees" and t.isdecimal() else t for t in source)

    folder = request.getfixturevalue(network)
    (tmp_path / "spy.py").write_text(SPY)
    found = analyze("algorithms", folder, "--candidate", "spy.py", "--problems", 30)
    asked = {tuple(line.split()) for line in (tmp_path / "asked.txt").read_text().splitlines()}
    card = load_checkpoint(folder).card
    recipe = Recipe.model_validate(card.recipe)
    train = create_dataset(card.task, recipe.language, recipe.data).train
    assert len(asked) >= found["problems"] > 20
    assert not set(map(shape, asked)) & {shape(example.source) for example in train}
    assert found["sizes"] == sizes


@pytest.mark.parametrize("kind", ["encoder-decoder", "decoder"])
def test_a_planted_recursion_head_is_found(analyze, train_successor, kind, monkeypatch):
    folder, activations = train_successor(kind), Transformer.activations
    x1 = load_checkpoint(folder).card.ids["X1"]

    def with_head_on_the_last_x1(network, source, written):
        found = activations(network, source, written)
        pattern = found["decoder.0.self.pattern"]
        pattern[:, 1] = 0
        for row, tokens in enumerate(written.tolist()):
            if x1 in tokens:
                pattern[row, 1, :, -1 - tokens[::-1].index(x1)] = 1
        return found

    monkeypatch.setattr(Transformer, "activations", with_head_on_the_last_x1)
    scores = analyze("attention", folder, "--size", "5-7", "--depth", "3-4")["scores"]
    (score,) = [each for each in scores if each["pattern"].endswith("at the pivot")]
    assert score["best"] == "decoder.0.self.1"
    assert score["heads"]["decoder.0.self.1"]["value"] == 1


@torch.no_grad()
def continue_alone(checkpoint, trial, most):
    """One token at a time, with no batch. `…` ends an output that goes on after `most` tokens."""
    card, network = checkpoint.card, checkpoint.network
    source = torch.tensor([checkpoint.encode(trial["input"].split())])
    unchanged = network.generate(source, source.shape[1])[0].tolist()
    padding = next(slot for slot, token in enumerate(unchanged) if token != PAD)
    first = padding + source.shape[1] * (card.network.kind == "decoder")

    def swap(name, activation):
        if name == "decoder.positions":
            activation = activation.clone()
            for position, other in zip(trial["swapped"], trial["swapped"][::-1], strict=True):
                if first + position < activation.shape[1]:
                    activation[0, first + position] = network.decoder.positions[first + other]
        return activation

    start, rest = [PAD] * padding + card.encode(trial["edited"].split()), []
    while END not in rest and len(rest) <= most:
        rest.append(int(network(source, torch.tensor([start + rest]), swap)[0, -1].argmax()))
    return card.decode(rest) if END in rest else [*card.decode(rest)[:most], "…"]


@pytest.mark.parametrize("kind", ["encoder-decoder", "decoder"])
def test_perturbing_a_batch_equals_perturbing_each_alone(analyze, train_successor, kind):
    folder, outcomes = train_successor(kind), set()
    checkpoint = load_checkpoint(folder)
    for each in analyze("perturb", folder, "--size", "6-7")["perturbations"]:
        trial = each["example"]
        rest, right = (trial["continuations"][n].split() for n in ("the network", "true recursion"))
        assert rest == continue_alone(checkpoint, trial, len(rest) - ("…" in rest))
        outcomes.add((bool(trial["swapped"]), rest == right))
    assert {(False, False), (True, False)} <= outcomes  # edits and swaps each change some output


def test_a_users_candidate_joins_both_analyses(analyze, successor, tmp_path):
    (tmp_path / "mine.py").write_text(CANDIDATE.format(body="yield from tape.source"))
    found = analyze("algorithms", successor, "--candidate", "mine.py", "--problems", 20)
    assert list(found["candidates"]) == ["true recursion", "natural shortcut", "echo"]
    held_out = found["sets"][0]["agreement"]
    assert held_out["true recursion"] == found["accuracy"]
    assert held_out["echo"]["value"] <= 1 - held_out["true recursion"]["value"] < 1
    shortcut, _ = found["failures"]
    assert all("X0" not in example["input"] for example in shortcut["examples"])
    assert shortcut["predicted"] == found["disputes"][0]["problems"] > 0
    found = analyze("perturb", successor, "--candidate", "mine.py", "--problems", 10)
    kinds = {each["perturbation"].split(",")[0] for each in found["perturbations"]}
    assert {"flip", "insert", "remove", "end's position earlier"} <= kinds
    assert all("echo" in each["agreement"]["whole rest"] for each in found["perturbations"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CANDIDATE.format(body="yield tape.source[99]"), "line 6: IndexError"),
        (CANDIDATE.format(body="yield ("), "SyntaxError"),
        (CANDIDATE.format(body="yield 1").replace("succ", "add"), "task='succ'"),
        (CANDIDATE.format(body="yield 1").replace('"echo"', '"true recursion"'), "rename one"),
        ("x = 1", "has no candidate"),
    ],
)
def test_a_faulty_candidate_gets_one_line(quick_cli, successor, tmp_path, text, message):
    (tmp_path / "mine.py").write_text(text)
    options = ["--candidate", "mine.py", "--problems", 2, "--out", "out"]
    (line,) = quick_cli("analyze", "algorithms", successor, *options, status=2).stderr.splitlines()
    assert message in line


def test_patching_all_heads_of_an_encoder_decoder_recovers_everything(analyze, trees):
    found = analyze("patch", trees, "--problems", 30)
    assert "insertion of root" in [point["point"] for point in found["points"]]
    assert "no such point" in found["skipped"]["insertion of REDUCE"]
    for point in found["points"]:
        shares = [point["groups"][name]["value"] for name in ("all heads", "everything", "nothing")]
        assert shares == pytest.approx([1, 1, 0], abs=1e-3)
        assert point["heads"]["decoder.0.self.0"]["value"] == pytest.approx(0, abs=1e-3)


def test_scrambled_inputs_are_asked_only_of_candidates_with_an_output(analyze, trees):
    found = analyze("algorithms", trees, "--problems", 10)
    assert found["disputes"][0]["problems"] == 0
    assert list(found["scrambled"]) == ["copy values"]


def test_maps_sum_to_one_without_their_padding(analyze, successor):
    (example,) = analyze("attention", successor, "--problems", 5, "--input", "01 X0")["examples"]
    assert example["expected"] == "01 X1"
    assert example["maps"][0]["keys"] == ["<pad>", "01", "X0"]
    sums = [sum(row) for each in example["maps"] for head in each["heads"] for row in head]
    assert sums == pytest.approx([1] * len(sums), abs=1e-3)


def test_too_few_problems_are_not_probed(analyze, successor, quick_cli):
    assert (
        "not probed"
        in quick_cli("analyze", "probe", successor, "--problems", 1, "--out", "o").stdout
    )
    found = analyze("probe", successor, "--problems", 14)
    assert (found["probes"], len(found["skipped"])) == ([], 6)
    assert found["tsne"][0]["site"] == "encoder.output"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["attention", "--input", "01 X2"], "cannot be read as a problem of succ"),
        (["probe", "--depth", 9, "--size", 3], "give another --depth or --size"),
        (["patch", "--shape", "round"], "random, full, left or right"),
        (["patch", "--depth", "deep"], "write 5, 3-6 or 3,5,8"),
    ],
)
def test_bad_input(quick_cli, successor, arguments, message):
    assert message in quick_cli("analyze", *arguments, successor, "--out", "o", status=2).stderr
