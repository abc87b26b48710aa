"""The reader's patterns skip places and texts that cannot match. That must change no result."""

import re
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mwpbench.expr import markup, quantities
from mwpbench.scoring.responses import announcements

PIECES = r"""1 23 000 2 3 . , - ^ ** * / ( ) { } {,} \, \! \( \[ \% \$ \frac \dfrac \text \sqrt sqrt
\boxed \times << >> ~ ² ⁻ ° m km x k % $ = : #### is of a an and half one twenty million minus point
answer Answer antwort result final correct total <answer> </answer> 答案 答 负 三 分之 米 π √ é İ
"""
texts = st.lists(st.sampled_from([*PIECES.split(), " ", " ", " ", "\n"]), max_size=12).map("".join)
seeded = settings(derandomize=True, max_examples=1000, deadline=None)


@pytest.mark.parametrize(
    ("pattern", "shortcut"),
    [
        (quantities._QUANTITY, quantities._COULD_START),
        (announcements._ANNOUNCEMENT, announcements._COULD_START),
    ],
)
@seeded
@given(text=texts)
def test_a_pattern_finds_the_same_without_its_shortcut(pattern, shortcut, text):
    assert pattern.pattern.startswith(shortcut)
    plain = re.compile(pattern.pattern.removeprefix(shortcut), pattern.flags)
    fast, slow = ([(m.span(), m.groups()) for m in p.finditer(text)] for p in (pattern, plain))
    assert fast == slow


@seeded
@given(texts)
def test_a_text_that_is_spared_the_rewriting_needs_none(text):
    fast = markup.plain_notation(text)
    with patch.object(markup, "_COULD_BE_MARKUP", re.compile("")):
        assert markup.plain_notation(text) == fast
