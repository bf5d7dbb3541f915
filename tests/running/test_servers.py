"""Each model has its own server, key and sampling, and a doubtful spelling is refused."""

import json

import pytest

from tests.support.runs import replies, small_run
from tests.support.servers import Server, solver

KEYS = {"KEY_A": "sk-first-0123456789", "KEY_B": "sk-second-0123456789"}
TWO = ("--model", "openai/a", "--model", "openai/b")
CLOSED = "http://127.0.0.1:1/v1"


@pytest.fixture
def servers():
    with Server(solver("inorder")) as first, Server(solver("inorder")) as second:
        yield first, second


def seen(server, *fields):
    rows = ((c.model, c.headers["authorization"], *map(c.body.get, fields)) for c in server.calls)
    return set(rows)


@pytest.mark.parametrize("source", ["flags", "file"])
def test_each_model_gets_its_own_settings(quick_cli, tmp_path, servers, source):
    first, second = servers
    urls = [f"{first.url}/v1?key={KEYS['KEY_A']}", f"{second.url}/v1"]
    flags = [
        *["--base-url", urls[0], "--base-url", f"openai/b={urls[1]}"],
        *["--api-key-env", "openai/a=KEY_A", "--api-key-env", "openai/b=KEY_B"],
        *["--top-p", "openai/b=0.5", "--param", "top_k=20", "--param", "openai/b=top_k=5"],
        *["--param", "openai/a=tier=flex"],
    ]
    (tmp_path / "e.toml").write_text(
        f'base-url = ["{urls[0]}", "openai/b={urls[1]}"]\ntop-p = {{"openai/b" = 0.5}}\n'
        '[api-key-env]\n"openai/a" = "KEY_A"\n"openai/b" = "KEY_B"\n'
        '[param]\ntop_k = 20\n"openai/a" = {tier = "flex"}\n"openai/b" = {top_k = 5}'
    )
    spellings = [flags, ["--config", "e.toml"]][:: 1 if source == "flags" else -1]
    for spelling in spellings:  # the second is the same run, so it asks nothing
        quick_cli(*small_run(*TWO, *spelling), env=KEYS)
        assert (first.count, second.count) == (8, 8)
    fields = ("top_p", "top_k", "tier")
    assert seen(first, *fields) == {("a", f"Bearer {KEYS['KEY_A']}", None, 20, "flex")}
    assert seen(second, *fields) == {("b", f"Bearer {KEYS['KEY_B']}", 0.5, 5, None)}
    assert not any("0123456789" in file.read_text() for file in (tmp_path / "run").iterdir())


def test_a_flag_for_one_model_drops_what_the_file_says_of_the_other(quick_cli, tmp_path, servers):
    (tmp_path / "e.toml").write_text(
        f'model = ["openai/a", "openai/b"]\n[base-url]\n"openai/a" = "{servers[0].url}/v1"\n'
        f'"openai/b" = "{CLOSED}"\n[api-key-env]\n"openai/a" = "KEY_A"\n"openai/b" = "KEY_B"'
    )
    quick_cli(*small_run("--config", "e.toml", "--model", "openai/a"), env=KEYS)
    assert seen(servers[0]) == {("a", f"Bearer {KEYS['KEY_A']}")}
    elsewhere = ("--model", "openai/a", "--base-url", f"{servers[1].url}/v1", "--out", "other")
    quick_cli(*small_run("--config", "e.toml", *elsewhere))
    assert seen(servers[1]) == {("a", "Bearer none")}


def test_a_flag_that_names_a_model_leaves_the_others_their_servers(quick_cli, tmp_path, servers):
    (tmp_path / "e.toml").write_text(
        f'model = ["openai/a", "openai/b"]\nheld-out = false\n'
        f'base-url = ["{servers[0].url}/v1", "openai/b={CLOSED}"]\n'
        'api-key-env = ["openai/a=KEY_A", "KEY_B"]'
    )
    moved = ("--base-url", f"openai/b={servers[1].url}/v1")
    quick_cli(*small_run("--config", "e.toml", *moved), env=KEYS)
    assert seen(servers[0]) == {("a", f"Bearer {KEYS['KEY_A']}")}
    assert seen(servers[1]) == {("b", "Bearer none")}  # the file's key was for another host


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--base-url", CLOSED, "--base-url", CLOSED + "2"], "--base-url openai/b=URL"),
        (["--api-key-env", "KEY_A", "--api-key-env", "KEY_B"], "--api-key-env openai/a=NAME"),
        (["--top-p", 0.5, "--top-p", 0.9], "--top-p openai/b=P"),
        (["--param", "top_k=1", "--param", "top_k=2"], "--param openai/b=KEY=JSON"),
        (["--base-url", f"openai/c={CLOSED}"], "a model that the run lacks"),
        (["--api-key-env", "c2stMDEyMzQ1Njc4OQ=="], "a model that the run lacks"),
        (["--base-url", "openai/a=http://127.0.0.1:2", "--api-key-env", "KEY_A"], "one key to"),
        (["--top-p", 95], "--top-p: give a number above 0 and up to 1"),
        (["--param", "top_k"], "--param: write KEY=JSON"),
        (["--param", "think=False"], "not JSON"),
        (["--param", "options={think:false}"], "not JSON"),
        (["--param", "max_tokens=9"], "set by --max-tokens"),
        (["--param", "input=hello"], "set by --prompts"),
        (["--param", "api_key=c2stMDEy"], "use --api-key-env"),
        (["--param", 'openai/a=extra_headers={"Authorization": "c2st"}'], "use --api-key-env"),
        (["--param", "user=sk-c2stMDEyMzQ1"], "use --api-key-env"),
    ],
)
def test_a_doubtful_spelling_is_refused(quick_cli, tmp_path, flags, words):
    refusal = quick_cli(*small_run(*TWO, *flags), status=2).stderr
    assert words in refusal
    assert "c2st" not in refusal
    assert not (tmp_path / "run").exists()


def test_a_repeated_flag_gets_a_warning_and_its_last_value(quick_cli, tmp_path, servers):
    urls = ("--base-url", CLOSED, "--base-url", f"{servers[0].url}/v1")
    result = quick_cli(*small_run(*TWO[:2], *urls, "--temperature", 0, "--temperature", 1))
    assert result.stderr.count("takes one value") == 2
    assert {sample.cell.temperature for sample in replies(tmp_path)} == {1}
    spec = json.loads((tmp_path / "run/run.json").read_text())["spec"]
    assert spec["size"] is None


def test_a_params_spelling_does_not_change_the_run(quick_cli):
    run = small_run("--model", "reference")
    quick_cli(*run, "--param", 'b={"y":1,"x":2}', "--param", "a=low")
    quick_cli(*run, "--param", 'a = "low"', "--param", 'b={"x": 2, "y": 1}')
    assert "another param" in quick_cli(*run, "--param", "a=high", status=2).stderr


def test_a_corrected_flag_needs_no_new_folder(quick_cli, tmp_path, servers):
    def run(url, *flags, status):
        urls = ("--base-url", f"{servers[0].url}/v1", "--base-url", f"openai/b={url}")
        return quick_cli(*small_run(*TWO, *urls, *flags), status=status)

    run(CLOSED, status=1)
    assert "another base-url" not in run(f"{servers[1].url}/v1", status=0).stderr
    assert (servers[0].count, servers[1].count, len(replies(tmp_path))) == (8, 8, 16)
    report = quick_cli("report", "run", "--json")
    assert (len(json.loads(report.stdout)["cells"]), report.stderr) == (2, "")
    assert "another base-url" in run(CLOSED, status=2).stderr
    assert len(replies(tmp_path)) == 16
