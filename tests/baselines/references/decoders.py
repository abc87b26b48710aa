"""Reference decoders. Each returns every step's gold symbol and logits. Trees have no END."""

import torch
from torch.nn.functional import leaky_relu

from mwpbaselines.inputs import END
from references.layers import gate, leaky_weights, scores


def best_of(choices, logits, first):
    return max(choices, key=lambda symbol: float(logits[symbol - first].detach())) - first


def walk(head, root, tree, leaves, operators, look):
    remaining, steps = iter(tree), []

    def subtree(goal):
        feature, logits = look(goal)
        symbol = best_of(next(remaining), logits, first=1)
        steps.append((symbol, logits))
        if symbol >= len(operators):
            return leaves[symbol - len(operators)]
        left_seed, right_seed = gate(head.seeds, feature, operators[symbol]).chunk(2)
        left = subtree(gate(head.left_goal, left_seed))
        right = subtree(gate(head.right_goal, left, right_seed))
        return gate(head.merge, operators[symbol], left, right)

    subtree(root)
    return steps


def goal_driven(head, question, memory, tree, adjust):
    leaves = [*head.constants, *memory.states[list(question.positions)]]

    def look(goal):
        attention = scores(head.attention, goal, memory.states).softmax(0)
        feature = torch.cat([goal, attention @ memory.states])
        table = adjust(goal, attention, head.operator_score.weight)
        operators = table @ feature + head.operator_score.bias
        return feature, torch.cat([operators, scores(head.leaf_score, feature, leaves)])

    root = gate(head.left_goal, memory.root)
    return walk(head, root, tree, leaves, head.operator_embedding.weight, look)


def pointer(head, question, memory, tree, adjust):
    operators, constants = head.widen(head.embedding).tensor_split([head.operators])
    numbers = list(memory.states[list(question.positions)])

    def look(goal):
        by_clause = leaky_weights(head.clause_attention, goal, memory.clauses)
        context, attention = 0, []
        for weight, clause, span in zip(by_clause, memory.clauses, memory.spans, strict=True):
            words = memory.states[slice(*span)]
            by_word = leaky_weights(head.word_attention, goal, words)
            context = context + weight * (clause + by_word @ words)
            attention.append(weight * by_word)
        feature = torch.cat([goal, context])
        table = adjust(goal, torch.cat(attention), operators)
        generated = scores(head.generator, feature, [*table, *constants], leaky_relu).softmax(0)
        if not numbers:
            return feature, generated.log()
        share = torch.sigmoid(head.switch(feature))
        pointed = leaky_weights(head.pointer, feature, numbers)
        return feature, torch.cat([share * generated, (1 - share) * pointed]).log()

    return walk(head, memory.root, tree, [*constants, *numbers], operators, look)


def luong(head, question, memory, tree, adjust):
    state, symbol, steps = tuple(memory.finals), END, []
    first_leaf, allowed = head.symbols.first_leaf, head.symbols.first_slot + len(question.numbers)
    for choices in [*tree, [END]]:
        output, state = head.rnn(head.embedding.weight[symbol][None, None], state)
        attention = (memory.states @ head.query(output[0, 0])).softmax(0)
        feature = torch.relu(head.combine(torch.cat([output[0, 0], attention @ memory.states])))
        end, operators, leaves = head.output.weight.tensor_split([1, first_leaf])
        weight = torch.cat([end, adjust(output[0, 0], attention, operators), leaves])
        logits = (weight @ feature + head.output.bias)[:allowed]
        symbol = best_of(choices, logits, first=0)
        steps.append((symbol, logits))
    return steps


def postfix(head, question, memory, tree, adjust):
    remaining = iter(tree)

    def post_order():
        node = next(remaining)
        return (
            [node] if node[0] >= head.symbols.first_leaf else [*post_order(), *post_order(), node]
        )

    (state,), symbol, steps = memory.finals, END, []
    for choices in [*post_order(), [END]]:
        context = scores(head.attention, state[-1, 0], memory.states).softmax(0) @ memory.states
        joined = torch.cat([head.embedding.weight[symbol], context])
        output, state = head.rnn(joined[None, None], state)
        logits = head.output(torch.tanh(head.combine(torch.cat([output[0, 0], context]))))
        logits = logits[: head.symbols.first_slot + len(question.numbers)]
        symbol = best_of(choices, logits, first=0)
        steps.append((symbol, logits))
    return steps
