from functools import partial

import torch

from twins import decoders, encoders, leap

# The encoder, and each head's decoder with whether LeAp's reasoning acts in it.
PARTS = {
    "seq2seq": (encoders.plain, [(decoders.luong, True)]),
    "gts": (encoders.plain, [(decoders.goal_driven, True)]),
    "graph2tree": (encoders.graph2tree, [(decoders.goal_driven, True)]),
    "hms": (encoders.hms, [(decoders.pointer, True)]),
    "tsn-md": (encoders.plain, [(decoders.goal_driven, True)] * 2),
    "multi-ed": (encoders.multi_ed, [(decoders.goal_driven, True), (decoders.postfix, False)]),
}


def unchanged(hidden, attention, table):
    return table


def steps(name, model, question, ids, tree):
    """For each head, the gold symbol and the logits at every step."""
    encode, heads = PARTS[name]
    memory, adjusters = encode(model, question, ids), [unchanged] * len(heads)
    if model.enhancer:
        edges = leap.edges(model, ids)
        memory.states = leap.semantics(model.enhancer.semantics, memory.states, edges[0])
    if name == "multi-ed":
        encoders.multi_ed_numbers(model, question, memory)
    for index, (_, reasons) in enumerate(heads):
        if model.enhancer and reasons:
            module = model.enhancer.reasoning[str(index)]
            adjusters[index] = partial(leap.reasoning, module, memory.states, *edges)
    return [
        decode(head, question, memory, tree, adjust)
        for (decode, _), head, adjust in zip(heads, model.heads, adjusters, strict=True)
    ]


def all_steps(name, model, case):
    problems = [
        steps(name, model, question, torch.tensor(case.vocabulary.encode(question)), tree)
        for question, tree in zip(case.questions, case.encoded, strict=True)
    ]
    return [[step for own in head for step in own] for head in zip(*problems, strict=True)]


def mean(values):
    return torch.stack(list(values)).mean()


def loss(name, case):
    heads = all_steps(name, case.model, case)
    total = sum(mean(-logits.log_softmax(0)[symbol] for symbol, logits in head) for head in heads)
    if not (name == "tsn-md" and case.model.training):
        return total
    (taught,) = all_steps("gts", case.teacher, case)
    distillation = sum(
        mean(
            -soft.softmax(0) @ own.log_softmax(0)
            for (_, soft), (_, own) in zip(taught, head, strict=True)
        )
        for head in heads
    )
    pairs = zip(*heads, strict=True)
    diversity = mean(1 + a @ b / a.norm() / b.norm() for (_, a), (_, b) in pairs)
    return 0.85 * total + 0.15 * distillation + 0.1 * diversity
