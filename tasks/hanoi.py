def hanoi(n, source, target, spare):
    if n == 1:
        return [(source, target)]
    before = hanoi(n - 1, source, spare, target)
    after = hanoi(n - 1, spare, target, source)
    return before + [(source, target)] + after


def inputs(rng, size):
    """Three different pegs, of six names, so that a depth has 120 problems."""
    return max(size, 1), *rng.sample("ABCDEF", 3)
