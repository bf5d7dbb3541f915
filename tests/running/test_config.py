import shutil

import pytest

from icl_harness.cli.ray_options import with_ray_split
from icl_harness.errors import InputError
from icl_harness.files import bundled
from icl_harness.running.config import read_spec
from icl_harness.running.spec import RunSpec
from tests.support.runs import replies

EXPERIMENT = """
task = ["inorder", "preorder"]
depth = "3-4"
model = "gpt-4"
max-tokens = 500
batch = true
base_url = "http://127.0.0.1:1/v1"
api-key-env = "LAB_KEY"

[price]
gpt-4 = [1, 2.5]
"""


@pytest.fixture
def config(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "experiment.toml").write_text(text, encoding)
        return tmp_path / "experiment.toml"

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_its_flags(config, encoding):
    assert read_spec(config(EXPERIMENT.replace("depth ", "depth\xa0"), encoding), {}) == RunSpec(
        task=["inorder", "preorder"],
        depth=[3, 4],
        model="gpt-4",
        max_tokens=500,
        batch=True,
        base_url="http://127.0.0.1:1/v1",
        api_key_env="LAB_KEY",
        price=["gpt-4=1,2.5"],
    )


def test_flags_override_and_paths_are_beside_the_file(quick_cli, tmp_path):
    (tmp_path / "lab").mkdir()
    shutil.copy(bundled("tasks") / "add.v", tmp_path / "lab/mine.v")
    (tmp_path / "lab/e.toml").write_text(
        'task = "mine.v"\ndepth = 3\nmodel = "gpt-4"\nprice = [1, 2]\nbatch = true\n'
        'problems = 2\nsamples = 9\nout = "run"'
    )
    quick_cli("run", "--config", "lab/e.toml", "--model", "reference", "--samples", 1, "--no-batch")
    assert [(s.cell.task, s.cell.model) for s in replies(tmp_path / "lab")] == [
        ("mine", "reference")
    ] * 2


def test_a_key_does_not_follow_a_flag_to_another_host(config):
    assert read_spec(config(EXPERIMENT), {"base_url": "http://127.0.0.1:2"}).api_key_env == ()
    file = config('task = "succ"\nmodel = "gpt-4"\napi-key-env = "LAB_KEY"')
    assert read_spec(file, {"model": ["claude-opus-5"]}).api_key_env == ()
    assert read_spec(file, {"model": ["gpt-4o"]}).connection("gpt-4o").api_key_env == "LAB_KEY"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("task = inorder", "not TOML.*line 1"),
        ("tasks = 'inorder'", "did you mean task"),
        ("[experiment]\ntask = 'inorder'", "in no table"),
        ("task = 'inorder'\nsamples = 0", "experiment.toml: samples"),
        ("task = 'inorder'\nsamples = true", "not true or false"),
        ("task = 'inorder'\nmax-tokens = 1\nmax_tokens = 2", "twice"),
        ("task = 'inorder'\nout = 3", "experiment.toml: out"),
        ("version = 2", "upgrade"),
        ("", "give --task"),
    ],
)
def test_a_bad_file_is_explained(config, text, words):
    with pytest.raises(InputError, match=words):
        read_spec(config(text), {})


def test_ray_takes_its_address_after_an_equals_sign():
    words = with_ray_split(["run", "--ray=127.0.0.1:1", "--price=a=1,2"])
    assert words == ["run", "--ray", "127.0.0.1:1", "--price=a=1,2"]
