def insertion_sort(items):
    for start in range(1, len(items)):
        place = start
        while place > 0 and items[place - 1] > items[place]:
            items[place - 1], items[place] = items[place], items[place - 1]
            place -= 1


def inputs(rng, size):
    """Different numbers, not yet in order."""
    items = rng.sample(range(1, max(100, 2 * size)), size)
    return (items[::-1] if items == sorted(items) else items,)
