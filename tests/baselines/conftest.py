from types import SimpleNamespace

import numpy as np
import pytest
import torch

from mwpbaselines.backbones.gts import GTS
from mwpbaselines.backbones.seq2seq import Seq2Seq
from mwpbaselines.batch import ProblemTable
from mwpbaselines.settings import ModelSettings
from mwpbaselines.symbols import Symbols
from mwpbaselines.targets import TargetTable
from mwpbaselines.vocabulary import Vocabulary
from mwpbench.data.text import RAW, read_question
from mwpbench.expr.binding import bind
from mwpbench.expr.parse import parse

# Trees of every shape, constants, repeated numbers, and a text with no number at all.
WORKED = [
    ("Ann has 3 bags of 4 figs.", "3 * 4"),
    ("Take 5 from 9, add 5, then share among 2 and 7 friends.", "(9 - 5 + 5) / (2 + 7)"),
    ("Just 8.", "8"),
    ("A 20% cut from 80, and then 6 off, for each of 6 coats on sale.", "6 * (80 * (1 - 20%) - 6)"),
    ("No numbers", "1 + 3.14"),
    ("Of 2, 3, 4, 5 and 6, nest them all.", "2 - (3 - (4 - (5 - 6) * 1) ^ 2)"),
]
BACKBONES = {"gts": (GTS, {}), "seq2seq": (Seq2Seq, {"teacher_forcing": 1.0})}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


@pytest.fixture
def build():
    """A small untrained model in double precision, with the problems above."""

    def make(name, *, dropout=0.0, device="cpu", **own):
        kind, options = BACKBONES[name]
        questions = [read_question(text, text, RAW) for text, _ in WORKED]
        trees = [bind(parse(eq), q.numerals) for q, (_, eq) in zip(questions, WORKED, strict=True)]
        vocabulary = Vocabulary.fit(questions, 1, indexed=kind.indexed_numbers, typed=True)
        symbols = Symbols(tuple("+-*/^"), (1.0, 3.14), slots=5)
        settings = ModelSettings(
            embedding=6,
            embedding_std=1.0,
            hidden=24,
            layers=2,
            dropout=dropout,
            min_word_count=1,
            min_constant_count=1,
            typed_numbers=True,
        )
        model = kind(len(vocabulary), symbols, settings, **options | own).double().to(device)
        problems = ProblemTable(questions, vocabulary)
        encoded = [symbols.encode(tree) for tree in trees]
        table = TargetTable(encoded, symbols)

        def take(ids=None):
            ids = np.arange(len(WORKED)) if ids is None else np.array(ids)
            return problems.batch(ids, device), table.targets(ids, np.arange(len(ids)), device)

        return SimpleNamespace(model=model, take=take, encoded=encoded, vocabulary=vocabulary)

    return make


@pytest.fixture(params=BACKBONES)
def name(request):
    return request.param
