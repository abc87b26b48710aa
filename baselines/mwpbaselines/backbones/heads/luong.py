"""An LSTM decoder with Luong's attention."""

import torch
from torch import Tensor, nn

from mwpbaselines.backbones.heads.sequence import DecoderOutput, SequenceHead, SequenceState
from mwpbaselines.backbones.layers import stacked
from mwpbaselines.inputs import Symbols
from mwpbaselines.kernels.attention import attend
from mwpbaselines.kernels.elementwise import tanh
from mwpbaselines.settings.neural import ModelSettings


class LuongHead(SequenceHead):
    """Writes prefix notation. Its recurrent state [R, layers, 2h] is the LSTM's state and cell.

    It has Luong's general score and a ReLU, or with `dot`, the dot product and a tanh.
    """

    def __init__(
        self,
        symbols: Symbols,
        settings: ModelSettings,
        teacher_forcing: float,
        *,
        dot: bool = False,
    ) -> None:
        super().__init__(symbols, settings, teacher_forcing)
        self.rnn = stacked(nn.LSTM, settings.embedding, settings)
        h = settings.hidden
        self.query = nn.Identity() if dot else nn.Linear(h, h, bias=False)
        self.activate = tanh if dot else torch.relu

    def _run(self, state: SequenceState, inputs: Tensor) -> DecoderOutput:
        before = tuple(x.contiguous() for x in state.recurrent.transpose(0, 1).chunk(2, -1))
        outputs, after = self.rnn(inputs, before)
        after = torch.cat(after, -1).transpose(0, 1)
        states = state.memory.states.index_select(0, state.rows)
        scores = torch.bmm(self.query(outputs), states.transpose(1, 2))
        context, attention = attend(scores, states, state.memory.mask[state.rows])
        features = self.activate(self.combine(torch.cat([outputs, context], -1)))
        return DecoderOutput(features, attention, outputs, after)
