import pytest

from mwpbench import MwpbenchError, Problem, load_problems
from mwpbench.data.duplicates import hold_out
from mwpbench.data.text import RAW, read_question
from mwpbench.problem import masked_text


def test_a_tenth_is_held_out_with_templates_together():
    texts = (
        f"Story {chr(97 + row % 25)}{chr(97 + row % 100 // 25)} has {row} figs"
        for row in range(300)
    )
    problems = [Problem(read_question(str(row), text, RAW), 1) for row, text in enumerate(texts)]
    kept, held = hold_out(problems, 0, 0.1)
    assert (len(kept), len(held)) == (270, 30)
    assert not {masked_text(p.question) for p in kept} & {masked_text(p.question) for p in held}
    assert hold_out(problems, 0, 0.1)[1] == held != hold_out(problems, 1, 0.1)[1]


def test_unpublished_validation_data_comes_from_training_data():
    assert set(load_problems("toy", "valid")) < set(load_problems("toy", "train"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("mawsp",), "Did you mean 'mawps'"),
        (("toy", "tset"), "Did you mean 'test'"),
        (("mawps", "test", 5), "folds 0 to 4"),
        (("toy", "test", -1), "only fold 0"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(MwpbenchError, match=message):
        load_problems(*arguments)
