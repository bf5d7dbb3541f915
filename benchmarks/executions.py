"""Time and memory of recording an execution, with a large list in scope.

python benchmarks/executions.py
"""

import time
import tracemalloc

from icl_harness.languages import python
from icl_harness.languages.python.values import encode

# A turn has three events. It reads the large list, and changes a small one in place.
CODE = """
def walk(items, turns):
    total, last = 0, [0]
    for turn in range(turns):
        total += items[turn % len(items)]
        last[0] = total
    return total
"""


def record(events: int, items: int) -> int:
    function = python.read_function(CODE).functions["walk"]
    call = function(encode(list(range(1, items + 1))), encode(events // 3))
    assert function.native is not None
    return len(function.native.execution(call))


def main() -> None:
    print("events   items in the list   CPU seconds   peak MB")
    for items in (10, 100_000):
        for events in (10_000, 100_000):
            start = time.process_time()
            count = record(events, items)
            seconds = time.process_time() - start
            tracemalloc.start()
            record(events + 3, items)
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            print(f"{count:7,}  {items:17,}   {seconds:11.2f}   {peak:7.1f}")


if __name__ == "__main__":
    main()
