"""DeductReasoner's scores of moves: s = u(q) + u(q') + w · e + stop(e), for the result e."""

import numpy as np
import torch
from torch import Tensor, nn

from mwpbaselines.backbones.heads.moves import Moves
from mwpbaselines.inputs import on_device
from mwpbaselines.kernels.elementwise import Dropout

_FLOATS_AT_ONCE = 2**26  # in the results of the pairs that are scored together


class MoveScorer(nn.Module):
    """Computes what each operator would make of each pair of a pool's entries, and scores that."""

    def __init__(self, moves: Moves, width: int, dropout: float) -> None:
        super().__init__()
        forms = len(moves.forms)
        self._operators = np.array([operator for operator, _ in moves.forms])
        # W [q; q'; q * q'] in two parts, so that the first is applied once an entry.
        self.entries = nn.Linear(width, 2 * forms * width, bias=False)
        self.product = nn.Linear(width, forms * width)
        self.gain = nn.Parameter(torch.ones(forms, width))
        self.shift = nn.Parameter(torch.zeros(forms, width))
        self.dropout = Dropout(dropout)
        self.operator_table = nn.Parameter(torch.zeros(len(moves.symbols.operators), width))
        nn.init.uniform_(self.operator_table, -(width**-0.5), width**-0.5)
        self.usefulness, self.stop = (
            nn.Sequential(
                nn.Linear(width, width),
                nn.ReLU(),
                nn.LayerNorm(width),
                Dropout(dropout),
                nn.Linear(width, outputs, bias=outputs > 1),  # a softmax would ignore u's
            )
            for outputs in (1, 2)
        )

    def forward(self, pool: Tensor, tables: Tensor, legal: Tensor) -> Tensor:
        """Score the `legal` moves [R, M] in pools [R, P, h], given operator tables [R, C, h]."""
        rows, places, _ = pool.shape
        high, low = (on_device(x, pool.device) for x in np.tril_indices(places))
        wanted = torch.arange(rows * len(low), device=pool.device)
        if pool.is_cpu:  # where reading a mask costs nothing, pairs with no legal move are skipped
            wanted = wanted[legal[:, 1:].view(rows, len(low), -1).any(-1).flatten()]
        flat, tables = pool.flatten(0, 1), tables[:, on_device(self._operators, pool.device)]
        halves, useful = self.entries(flat).chunk(2, -1), self.usefulness(flat)[:, None]
        parts = []
        for part in wanted.split(_FLOATS_AT_ONCE // self.gain.numel()):
            row, pair = part // len(low), part % len(low)
            i, j = row * places + low[pair], row * places + high[pair]
            sums = halves[0].index_select(0, i) + halves[1].index_select(0, j)
            results = self._results(sums, flat.index_select(0, i) * flat.index_select(0, j))
            scores = (results * tables.index_select(0, row)).sum(-1, keepdim=True)
            parts.append(scores + self.stop(results) + useful[i] + useful[j])
        scores = pool.new_zeros(rows * len(low), len(self.gain), 2).index_copy(
            0, wanted, torch.cat(parts)
        )
        return nn.functional.pad(scores.view(rows, -1), (1, 0)).masked_fill(~legal, -torch.inf)

    def result(self, pool: Tensor, low: Tensor, high: Tensor, form: Tensor) -> Tensor:
        """Compute the vector [R, h] of one move in each pool."""
        rows = torch.arange(len(pool), device=pool.device)
        one, other = pool[rows, low], pool[rows, high]
        first, second = self.entries.weight.chunk(2)
        return self._results(one @ first.T + other @ second.T, one * other)[rows, form]

    def _results(self, sums: Tensor, products: Tensor) -> Tensor:
        results = (sums + self.product(products)).relu_().view(-1, *self.gain.shape)
        results = nn.functional.layer_norm(results, results.shape[2:])
        return self.dropout(torch.addcmul(self.shift, results, self.gain))
