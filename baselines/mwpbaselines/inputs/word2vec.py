"""Initial word vectors: word2vec's continuous bag of words, with negative sampling."""

import numpy as np
import torch
from torch import Tensor, nn

from mwpbaselines.arrays import Array
from mwpbaselines.inputs.vocabulary import PAD

# word2vec's usual settings.
_WINDOW = 5
_NEGATIVES = 5
_EPOCHS = 5
_SUBSAMPLING = 1e-3

_BATCH = 512
_LEARNING_RATE = 0.1


def word2vec(texts: Array, words: int, width: int) -> Tensor:
    """Train vectors [words, width] on `texts` [problems, n], centred and scaled to variance 1."""
    padded = torch.from_numpy(np.pad(texts, ((0, 0), (_WINDOW, _WINDOW)))).long().flatten()
    places = (padded != PAD).nonzero()[:, 0]
    frequencies = padded[places].bincount(minlength=words) / len(places)
    kept = (_SUBSAMPLING / frequencies).sqrt() + _SUBSAMPLING / frequencies  # a probability
    offsets = torch.tensor([step for step in range(-_WINDOW, _WINDOW + 1) if step])
    signs = torch.tensor([1.0] + [-1.0] * _NEGATIVES)

    vectors = ((torch.rand(words, width) - 0.5) / width).requires_grad_()
    outputs = torch.zeros(words, width, requires_grad=True)
    optimizer = torch.optim.Adagrad([vectors, outputs], _LEARNING_RATE)
    for _ in range(_EPOCHS):
        drawn = places[torch.rand(len(places)) < kept[padded[places]]]
        for at in drawn[torch.randperm(len(drawn))].split(_BATCH) if len(drawn) else ():
            bags = nn.functional.embedding_bag(
                padded[at[:, None] + offsets], vectors, padding_idx=PAD
            )
            noise = (frequencies**0.75).multinomial(len(at) * _NEGATIVES, replacement=True)
            guesses = torch.cat([padded[at, None], noise.view(len(at), -1)], 1)
            scores = torch.bmm(nn.functional.embedding(guesses, outputs), bags[..., None])[..., 0]
            optimizer.zero_grad()
            nn.functional.softplus(-signs * scores).sum().backward()
            optimizer.step()
    centred = vectors.detach() - vectors.detach().mean(0)
    return (centred / centred.std().clamp(min=1e-12)).index_fill(0, torch.tensor(PAD), 0)
