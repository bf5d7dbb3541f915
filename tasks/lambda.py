def substitute(term, name, value):
    if isinstance(term, str):
        return value if term == name else term
    kind, first, second = term
    if kind == "App":
        return ("App", substitute(first, name, value), substitute(second, name, value))
    return term if first == name else ("Lam", first, substitute(second, name, value))


def evaluate(term, fuel):
    if fuel == 0 or isinstance(term, str) or term[0] == "Lam":
        return term
    function = evaluate(term[1], fuel - 1)
    if isinstance(function, str) or function[0] == "App":
        return ("App", function, term[2])
    return evaluate(substitute(function[2], function[1], term[2]), fuel - 1)


def inputs(rng, size):
    """Redexes, one inside another, whose variables are used.

    The free variables are a to e, which nothing binds, so that no substitution can capture one.
    """
    names = [rng.choice("xyz") for _ in range(size // 2)]
    term = _small_term(rng, names[-1:], size % 2 + (size > 3))
    for level in reversed(range(len(names))):
        grows = size > 2 and len(names) - level < 5  # all the way down, it would double too often
        argument = _small_term(rng, names[:level][-1:], rng.randint(0, grows))
        term = ("App", ("Lam", names[level], term), argument)
    return term, size + rng.randint(0, 3)


def _small_term(rng, used, nodes):
    term = used[0] if used else rng.choice("abcde")
    for _ in range(nodes):
        other = rng.choice([*"abcde", *used, *used])
        shapes = [("App", term, other), ("App", other, term), ("Lam", "w", ("App", "w", term))]
        term = rng.choice(shapes)
    return term
