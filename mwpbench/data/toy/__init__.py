"""The toy dataset: short generated stories, so that everything runs without a download."""

from mwpbench.data.rng import StableRandom
from mwpbench.data.text import RAW, read_question
from mwpbench.data.toy.stories import Story
from mwpbench.expr.options import LETTERS
from mwpbench.expr.parse import parse
from mwpbench.problem import Problem

SIZES = {"train": 800, "test": 300}


def generate(part: str) -> list[Problem]:
    """Generate the problems of `train` or `test`, the same on every machine."""
    rng = StableRandom(f"toy {part}")
    return [_problem(f"{part}-{row}", rng) for row in range(1, SIZES[part] + 1)]


def _problem(problem_id: str, rng: StableRandom) -> Problem:
    """Draw stories until one has a positive whole answer, and give it five options."""
    operators = rng.pick([1, 2, 2, 3])
    while True:
        story = Story(rng, operators)
        equation = parse(story.equation)
        answer = equation.evaluate(read_question(problem_id, story.text, RAW).numbers)
        if answer is not None and answer > 0 and answer.is_integer():
            break
    values = {int(answer)}
    while len(values) < 5:
        values.add(max(1, int(answer) + rng.between(-20, 20)))
    ordered = sorted(values)
    question = read_question(problem_id, story.text, RAW, tuple(map(str, ordered)))
    correct = LETTERS[ordered.index(int(answer))]
    return Problem(question, answer, equation, correct=correct, category=story.category)
