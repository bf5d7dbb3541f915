def insert(tree, new):
    if tree is None:
        return (None, new, None)
    left, key, right = tree
    if new < key:
        return (insert(left, new), key, right)
    return (left, key, insert(right, new))


def inputs(rng, size):
    """A search tree, and a key that it lacks, whose place is below `size` nodes."""
    turns = [(rng.choice(["left", "right"]), rng.randint(0, 2)) for _ in range(size)]
    count = 1 + sum(1 + beside for _, beside in turns)
    keys = sorted(rng.sample(range(1, max(100, 2 * count)), count))
    low = high = sum(1 + beside for turn, beside in turns if turn == "right")
    tree, new = None, keys[low]
    for turn, beside in turns:  # from the bottom up, each node takes the nearest keys on one side
        if turn == "left":
            tree = (tree, keys[high + 1], _tree_of(rng, keys[high + 2 : high + 2 + beside]))
            high += 1 + beside
        else:
            tree = (_tree_of(rng, keys[low - 1 - beside : low - 1]), keys[low - 1], tree)
            low -= 1 + beside
    return tree, new


def _tree_of(rng, keys):
    tree = None
    for key in rng.sample(keys, len(keys)):
        tree = insert(tree, key)
    return tree
