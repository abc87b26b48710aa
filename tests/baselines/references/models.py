"""Each backbone's reference loss, put together from the reference encoders and decoders."""

from functools import partial

import torch

from references import decoders, encoders, leap

# The encoder, and each head's decoder with whether LeAp's reasoning acts in it.
PARTS = {
    "seq2seq": (encoders.plain, [(decoders.luong, True)]),
    "gts": (encoders.plain, [(decoders.goal_driven, True)]),
    "graph2tree": (encoders.graph2tree, [(decoders.goal_driven, True)]),
    "hms": (encoders.hms, [(decoders.pointer, True)]),
    "tsn-md": (encoders.plain, [(decoders.goal_driven, True)] * 2),
    "multi-ed": (encoders.multi_ed, [(decoders.goal_driven, True), (decoders.postfix, False)]),
    "deduct": (encoders.plain, [(decoders.deductive, True)]),
}


def unchanged(hidden, attention, table):
    return table


def steps(backbone, model, question, ids, tree):
    """Return, for each head, the gold symbol and the logits at every step."""
    encode, heads = PARTS[backbone]
    memory, adjusters = encode(model, question, ids), [unchanged] * len(heads)
    if model.enhancer:
        edges = leap.edges(model, ids)
        memory.states = leap.semantics(model.enhancer.semantics, memory.states, edges[0])
    if backbone == "multi-ed":
        encoders.multi_ed_numbers(model, question, memory)
    for index, (_, reasons) in enumerate(heads):
        if model.enhancer and reasons:
            module = model.enhancer.reasoning[str(index)]
            adjusters[index] = partial(leap.reasoning, module, memory.states, *edges)
    return [
        decode(head, question, memory, tree, adjust)
        for (decode, _), head, adjust in zip(heads, model.heads, adjusters, strict=True)
    ]


def all_steps(backbone, model, case):
    problems = [
        steps(backbone, model, question, torch.tensor(case.vocabulary.encode(question)), tree)
        for question, tree in zip(case.questions, case.encoded, strict=True)
    ]
    return [[step for problem in head for step in problem] for head in zip(*problems, strict=True)]


def mean(values):
    return torch.stack(list(values)).mean()


def loss(backbone, case):
    heads = all_steps(backbone, case.model, case)
    total = sum(mean(-logits.log_softmax(0)[symbol] for symbol, logits in head) for head in heads)
    if not (backbone == "tsn-md" and case.model.training):
        return total
    (taught,) = all_steps("gts", case.teacher, case)
    distillation = sum(
        mean(
            -soft.softmax(0) @ logits.log_softmax(0)
            for (_, soft), (_, logits) in zip(taught, head, strict=True)
        )
        for head in heads
    )
    pairs = zip(*heads, strict=True)
    diversity = mean(1 + a @ b / a.norm() / b.norm() for (_, a), (_, b) in pairs)
    return 0.85 * total + 0.15 * distillation + 0.1 * diversity
