"""Plain versions of the batched code: one problem, one node and one hypothesis at a time."""

import torch

from mwpbaselines.symbols import END


def gate(layer, *parts):
    value, share = layer.linear(torch.cat(parts)).chunk(2)
    return torch.tanh(value) * torch.sigmoid(share)


def additive(layer, query, keys):
    weight = torch.cat([layer.query.weight, layer.key.weight], 1)
    joined = [torch.cat([query, key]) for key in keys]
    return torch.cat([layer.vector(torch.tanh(weight @ x + layer.query.bias)) for x in joined])


def best_of(choices, logp):
    return max(choices, key=lambda symbol: float(logp[symbol].detach()))


def gts_log_likelihood(model, batch, tree):
    """The equations of GTS, by recursion, for a batch of one."""
    head, size = model.head, model.encoder.rnn.hidden_size
    outputs = model.encoder.rnn(model.embedding(batch.tokens))[0][0]
    states = outputs[:, :size] + outputs[:, size:]
    leaves = [*head.constants, *states[batch.number_positions[batch.number_mask]]]
    remaining, terms = iter(tree), []

    def subtree(goal):
        context = additive(head.attention, goal, states).softmax(0) @ states
        feature = torch.cat([goal, context])
        logits = torch.cat(
            [head.operator_score(feature), additive(head.leaf_score, feature, leaves)]
        )
        logp = torch.cat([torch.tensor([-torch.inf]), logits.log_softmax(0)])
        symbol = best_of(next(remaining), logp)
        terms.append(logp[symbol])
        if symbol >= head.first_leaf:
            return leaves[symbol - head.first_leaf]
        operator = head.operator_embedding.weight[symbol - 1]
        left_seed, right_seed = gate(head.seeds, feature, operator).chunk(2)
        left = subtree(gate(head.left_goal, left_seed))
        right = subtree(gate(head.right_goal, left, right_seed))
        return gate(head.merge, operator, left, right)

    subtree(gate(head.left_goal, outputs[-1, :size] + outputs[0, size:]))
    return torch.stack(terms)


def seq2seq_log_likelihood(model, batch, tree):
    """Luong attention, step by step, for a batch of one."""
    head, size = model.head, model.encoder.rnn.hidden_size
    outputs, final = model.encoder.rnn(model.embedding(batch.tokens))
    states = outputs[0, :, :size] + outputs[0, :, size:]
    state = tuple(part[0::2] + part[1::2] for part in final)
    allowed = model.symbols.first_slot + int(batch.number_mask.sum())
    symbol, terms = END, []
    for choices in [*tree, [END]]:
        output, state = head.rnn(head.embedding.weight[symbol][None, None], state)
        context = (states @ head.query(output[0, 0])).softmax(0) @ states
        logits = head.output(torch.relu(head.combine(torch.cat([output[0, 0], context]))))
        logp = logits[:allowed].log_softmax(0)
        symbol = best_of(choices, logp)
        terms.append(logp[symbol])
    return torch.stack(terms)


LOG_LIKELIHOOD = {"gts": gts_log_likelihood, "seq2seq": seq2seq_log_likelihood}


def beam_search(head, memory, width, limit):
    """Finished hypotheses keep their places and compete unchanged. For a batch of one."""
    beam = [(0.0, [], head.start(memory, torch.tensor([0])))]
    best = (-torch.inf, [])
    for _ in range(limit + head.closing_symbols):
        grown = [entry for entry in beam if entry[2].done]
        for score, symbols, state in (entry for entry in beam if not entry[2].done):
            step = head.step(state)
            for logp, symbol in zip(*step.logp[0].sort(descending=True), strict=True):
                if logp > -torch.inf:
                    after = head.advance(state, step, symbol[None])
                    grown.append((score + float(logp), [*symbols, int(symbol)], after))
        beam = sorted(grown, key=lambda entry: -entry[0])[:width]
        best = max([best, *(entry[:2] for entry in beam if entry[2].done)])
    return best
