"""The worked examples of a table of programs: each a function, and its arguments.

They are three or four deep, so that each shows a loop go round and end.
"""

EXAMPLES = [
    (
        """\
def f(words, limit):
    kept = []
    for word in words:
        if len(word) <= limit:
            kept.append(word.upper())
    return kept
""",
        "['pine', 'oak'], 3",
    ),
    (
        """\
def f(text):
    cuts = 0
    while text.endswith('!'):
        text = text[:-1]
        cuts += 1
    return text * cuts
""",
        "'go!!'",
    ),
    (
        """\
def f(letters):
    counts = {}
    for letter in letters:
        if letter in counts:
            counts[letter] += 1
        else:
            counts[letter] = 1
    return counts
""",
        "'pop'",
    ),
    (
        """\
def f(numbers):
    best = numbers.pop()
    for index, number in enumerate(numbers):
        if number > best:
            best = number - index
    return best
""",
        "[2, 9, 5]",
    ),
    (
        """\
def f(n):
    digits = ''
    while n > 0:
        digits = str(n % 3) + digits
        n //= 3
    return digits
""",
        "11",
    ),
    (
        """\
def f(line, mark):
    parts = line.split(mark)
    for i in range(len(parts)):
        parts[i] = parts[i][::-1]
    return ' '.join(parts)
""",
        "'on-tap', '-'",
    ),
    (
        """\
def f(stock, orders):
    for name in orders:
        if stock.get(name, 0) == 0:
            return name
        stock[name] -= 1
    return None
""",
        "{'ink': 1, 'pen': 4}, ['ink', 'pen', 'ink']",
    ),
    (
        """\
def f(items, turns):
    for _ in range(turns):
        last = items.pop()
        items.insert(0, last)
    return items[0], len(items)
""",
        "[4, 8, 6], 2",
    ),
]
