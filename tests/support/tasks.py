from icl_harness.languages import Source
from icl_harness.problems.task import Task


def coq_task(name, text, settings=""):
    return Task(name, Source(language="coq", text=text, settings=settings))
