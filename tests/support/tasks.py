from icl_harness.languages import Source
from icl_harness.problems.sources import bundled_tasks
from icl_harness.problems.task import Task

COQ_TASKS = {name: path for name, path in bundled_tasks().items() if path.suffix == ".v"}
PYTHON_TASKS = [name for name in bundled_tasks() if name not in COQ_TASKS]


def coq_task(name, text, settings=""):
    return Task(name, Source(language="coq", text=text, settings=settings))
