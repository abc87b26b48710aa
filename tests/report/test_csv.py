"""Writing CSV for spreadsheets."""

import csv
import io
import math

from hypothesis import given
from hypothesis import strategies as st

from mwpbench.frames import csv_text, escape_formula

TEXT = st.text(alphabet='a =-,"\r\n')


@given(st.lists(st.lists(TEXT, min_size=2, max_size=2)))
def test_any_text_is_read_back_in_its_own_cell(rows):
    read = list(csv.reader(io.StringIO(csv_text(rows), newline="")))
    assert read == [[escape_formula(cell) for cell in row] for row in rows]


def test_a_carriage_return_cannot_start_a_formula():
    assert csv_text([["a\r=1+1", "=2"]]) == '"a\r=1+1",\'=2\n'


def test_missing_numbers_are_empty_and_negative_ones_stay_numbers():
    assert csv_text([[None, math.nan, -0.5, 3]]) == ",,-0.5,3\n"
