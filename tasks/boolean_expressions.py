def split(text, operator):
    words, level = text.split(), 0
    for index in reversed(range(len(words))):
        level += (words[index] == ")") - (words[index] == "(")
        if level == 0 and words[index] == operator:
            return " ".join(words[:index]), " ".join(words[index + 1 :])
    return None


def evaluate(text):
    if sides := split(text, "or"):
        return evaluate(sides[0]) or evaluate(sides[1])
    if sides := split(text, "and"):
        return evaluate(sides[0]) and evaluate(sides[1])
    if text.startswith("not "):
        return not evaluate(text[4:])
    if text.startswith("("):
        return evaluate(text[2:-2])
    return text == "True"


def inputs(rng, size):
    """`size` operators or brackets around one literal, which decides the answer."""
    binding = {"or": 1, "and": 2, "not": 3, "(": 4}
    neutral = {"or": ["False", "not True", "( False )"], "and": ["True", "not False", "( True )"]}
    text, tightness = rng.choice(["True", "False"]), 4
    for _ in range(size):
        sign = rng.choice([sign for sign in binding if sign == "(" or binding[sign] <= tightness])
        if sign in neutral:
            sides = [text, rng.choice(neutral[sign])]
            is_swapped = tightness > binding[sign] and rng.random() < 0.5
            text = f" {sign} ".join(sides[::-1] if is_swapped else sides)
        else:
            text = f"not {text}" if sign == "not" else f"( {text} )"
        tightness = binding[sign]
    return (text,)
