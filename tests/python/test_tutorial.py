import re
import shlex
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs" / "your-own-function.md").read_text()


def test_the_tutorial_prints_what_it_says(quick_cli, tmp_path):
    for name, text in re.findall(r"Save this as `(.*?)`.*?```\w+\n(.*?)```", PAGE, re.S):
        (tmp_path / name).write_text(text)
    with (tmp_path / "digits.py").open("a") as file:
        file.write(re.search(r"def inputs.*?(?=```)", PAGE, re.S)[0])
    commands = re.findall(r"^(?:\$ )?icl-harness (.*)\n((?:(?!\$|icl-|```).*\n)*)", PAGE, re.M)
    assert len(commands) == 8
    for command, printed in commands:
        assert quick_cli(*shlex.split(command)).stdout.startswith(printed)
