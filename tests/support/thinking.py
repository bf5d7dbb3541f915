"""A scripted model that thinks."""

from icl_harness.records import Reply

SUMS = {"task": "arithmetic", "depth": 1, "problems": 4, "samples": 1}


def thinking_in_four_ways(request):
    """No slip; one that is corrected; one that is not, marked in the text; and a wrong answer."""
    problem, answer = request.problem.input, int(request.problem.answer)
    true, false = f"{problem} = {answer}", f"{problem} = {answer + 1}"
    return [
        Reply(f"= {answer}", thinking=f"{true}\nThat should be all."),
        Reply(f"= {answer}", thinking=f"{false}\nWait, let me look again.\n{true}"),
        Reply(f"<think>\n{false}\n</think>\n= {answer}"),
        Reply(f"= {answer + 1}", thinking=false),
    ][request.problem.index]
