import json

import pytest


@pytest.fixture
def report(quick_cli):
    return lambda *runs: json.loads(quick_cli("report", *runs, "--json").stdout)
