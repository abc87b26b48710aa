"""The settings of single backbones. Each backbone takes its own as keyword arguments."""

from mwpbench import Settings, setting


class Seq2SeqSettings(Settings, prefix="backbone"):
    teacher_forcing: float = setting(
        0.9, "The share of the batches in which the decoder is fed gold symbols.", min=0, max=1
    )
    joined: bool = setting(
        False,
        "Be WSFL's policy: directions of half the width, joined, and dot-product attention.",
        neutral=False,
    )


class Graph2TreeSettings(Settings, prefix="backbone"):
    graph_dropout: float = setting(0.3, "The rate of dropout in the graph block.", min=0, max=0.95)


class TsnMdSettings(Settings, prefix="backbone"):
    distillation: float = setting(0.15, "The teacher's share of each decoder's loss.", min=0, max=1)
    diversity: float = setting(0.1, "The weight of the penalty on the decoders' agreement.", min=0)
    mask_rate: float = setting(
        0.01, "The share of the states hidden from the second decoder in training.", min=0, max=0.95
    )


class MultiEDSettings(Settings, prefix="backbone"):
    teacher_forcing: float = setting(
        0.83,
        "The share of the batches in which the sequence decoder is fed gold symbols.",
        min=0,
        max=1,
    )


class DeductSettings(Settings, prefix="backbone"):
    recurrent: bool = setting(True, "Encode with a BiGRU, rather than with only a linear layer.")
