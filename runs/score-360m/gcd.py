def gcd(a, b):
    if b == 0:
        return a
    return gcd(b, a % b)


def inputs(rng, size):
    """Euclid's steps, taken backwards from the answer: most random pairs would have 1."""
    a, b = rng.randint(1, 30), 0
    for _ in range(size):
        quotient = rng.choice([1, 1, 2, 3]) if b else rng.randint(2, 5)
        a, b = quotient * a + b, a
    return a, b
