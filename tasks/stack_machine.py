def run(program):
    stack = []
    for word in program:
        if word == "add":
            stack.append(stack.pop() + stack.pop())
        elif word == "sub":
            top = stack.pop()
            stack.append(stack.pop() - top)
        elif word == "dup":
            stack.append(stack[-1])
        elif word == "swap":
            stack[-2], stack[-1] = stack[-1], stack[-2]
        else:
            stack.append(word)
    return stack


def inputs(rng, size):
    """A program that never lacks an operand, and keeps at most five numbers on the stack."""
    program, height = [], 0
    for _ in range(size):
        words = [rng.randrange(1, 20), rng.randrange(1, 20)] if height < 5 else []
        words += ["dup"] if 0 < height < 5 else []
        words += ["add", "sub", "swap"] if height > 1 else []
        program.append(rng.choice(words))
        height += {"add": -1, "sub": -1, "swap": 0}.get(program[-1], 1)
    return (program,)
