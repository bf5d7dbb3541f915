def checksum(key, digits):
    total = key % 97
    for digit in digits:
        if total % 2 == 0:
            total += digit
        else:
            total = 2 * total + digit
        total %= 97
    return total


def inputs(rng, size):
    """Each turn's work stays as small as the first, and the 97 answers are about as likely."""
    return rng.randrange(100, 1000), [rng.randrange(1, 10) for _ in range(size)]
