import json

import pytest

from icl_harness.analysis.hand_built import write
from icl_harness.training.recipe import load_recipe
from icl_harness.training.trainer import train


@pytest.fixture(scope="session")
def hand_built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hand-built")
    write(folder)
    return folder


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Train a tiny network, once for each set of arguments."""
    folders = {}

    def checkpoint(preset, steps, kind="encoder-decoder", **settings):
        key = str((preset, steps, kind, settings))
        if key not in folders:
            folders[key] = tmp_path_factory.mktemp(preset)
            tiny = {
                "network": {"kind": kind, "layers": 1, "heads": 2, "width": 32},
                "optimizer": {"steps": steps, "rate": 0.01, "warmup": 10, "precision": "float32"},
                "tests": {},
            }
            train(load_recipe(preset, tiny, settings), folders[key], "cpu")
        return folders[key]

    return checkpoint


@pytest.fixture(scope="session")
def train_successor(trained):
    """Seven bits in natural order, a third of them held out."""
    settings = {"data": {"count": 127, "held_out": 0.3}, "language": {"pad_to": 8}}
    settings |= {"network": {"heads": 4}, "optimizer": {"batch": 16, "muon": True}}
    return lambda kind: trained("succ-natural", 400, kind, **settings)


@pytest.fixture(scope="session")
def successor(train_successor):
    return train_successor("encoder-decoder")


@pytest.fixture
def analyze(quick_cli, tmp_path):
    def run(kind, folder, *args):
        printed = quick_cli("analyze", kind, folder, "--out", "out", "--json", *args).stdout
        assert (tmp_path / "out" / f"{kind}.json").read_text() == printed
        assert "<svg" in (tmp_path / "out" / f"{kind}.html").read_text(encoding="utf-8")
        return json.loads(printed)

    return run
