import textwrap

import pytest

from icl_harness import load_task


@pytest.fixture
def task_of(tmp_path):
    """Save a Python file, and any settings beside it, and load it."""

    def load(code, settings="", name="my"):
        (tmp_path / f"{name}.py").write_text(textwrap.dedent(code))
        if settings:
            (tmp_path / f"{name}.toml").write_text(settings)
        return load_task(tmp_path / f"{name}.py")

    return load
