"""The network that steers WSFL's searches."""

from mwpbaselines.backbones import Predictor
from mwpbaselines.backbones.assembly import assemble, named_backbone
from mwpbaselines.backbones.seq2seq import Seq2Seq
from mwpbaselines.inputs import ProblemTable, Symbols
from mwpbaselines.settings.answers import WsflSettings
from mwpbaselines.settings.neural import ModelSettings
from mwpbench import Question, RunContext


def new_policy(
    questions: list[Question], symbols: Symbols, context: RunContext
) -> tuple[Predictor, ProblemTable]:
    """Make the untrained policy that `method.policy` names, and encode the questions for it."""
    settings = WsflSettings.of(context.settings)
    own = ModelSettings.of(context.settings)
    if settings.policy == "backbone":
        return assemble(named_backbone(context), questions, symbols, context)
    model = ModelSettings(
        embedding=settings.policy_embedding,
        embedding_std=settings.policy_embedding_std,
        hidden=settings.policy_hidden,
        layers=settings.policy_layers,
        dropout=settings.policy_dropout,
        min_word_count=own.min_word_count,
        min_constant_count=0,  # unused: the constants are given
        typed_numbers=own.typed_numbers,
        fp16=own.fp16,
    )
    options = {"teacher_forcing": 1.0, "joined": True}
    return assemble((Seq2Seq, model, options), questions, symbols, context)
