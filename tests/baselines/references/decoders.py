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


def deductive(head, question, memory, tree, adjust):
    """List every legal move at each step, as (left, right, operator, stop), and score it alone."""
    scorer, symbols = head.scorer, head.moves.symbols
    pool, stack, steps = (
        dict(enumerate([*head.constants, *memory.states[list(question.positions)]])),
        [],
        [],
    )
    leaves, latest, remaining = list(pool), memory.root, iter(tree)
    signs = range(len(symbols.operators))
    turnable = [sign for sign in signs if symbols.operators[sign] not in "+*"]

    def result(first, second, sign, turned):
        form = head.moves.forms.index((sign, turned))
        a, b = scorer.entries.weight.view(2, len(scorer.gain), len(first), -1)[:, form]
        products = scorer.product(first * second).view_as(scorer.gain)[form]
        e = torch.nn.functional.layer_norm((a @ first + b @ second + products).relu(), first.shape)
        return e * scorer.gain[form] + scorer.shift[form]

    def step(lefts, rights, sign, stop):
        nonlocal latest
        attention = (memory.states @ latest / len(latest) ** 0.5).softmax(0)
        table, vectors = adjust(latest, attention, scorer.operator_table), pool | {"one": head.one}
        pairs = [(i, j, 0) for i in leaves for j in leaves if i <= j]
        pairs += [(stack[-1], j, 1) for j in leaves] if stack else []
        pairs += [(*stack[-2:], 2)] if len(stack) > 1 else []
        moves = [(i, j, o, False, pops) for i, j, pops in pairs for o in signs]
        moves += [
            (i, j, o, True, pops) for i, j, pops in pairs if i != j and pops < 2 for o in turnable
        ]
        moves += (
            [] if stack else [("one", j, symbols.operators.index("*"), False, 0) for j in leaves]
        )
        found = []
        for i, j, o, turned, pops in moves:
            e = result(vectors[i], vectors[j], o, turned)
            score = scorer.usefulness(vectors[i]) + scorer.usefulness(vectors[j]) + table[o] @ e
            ends = [True] if i == "one" else [False, True][: 1 + (len(stack) == pops)]
            orders = [(j, i)] if turned else [(i, j)] if o in turnable else [(i, j), (j, i)]
            is_gold = o == sign and any(a in lefts and b in rights for a, b in orders)
            found += [
                (score[0] + scorer.stop(e)[int(t)], is_gold and t == stop, e, pops) for t in ends
            ]
        logits = torch.stack([entry[0] for entry in found])
        gold = max(
            (at for at, entry in enumerate(found) if entry[1]), key=logits.tolist().__getitem__
        )
        steps.append((gold, logits))
        _, _, latest, pops = found[gold]
        pool.update({name: head.rationalise(vector, latest) for name, vector in pool.items()})
        stack[len(stack) - pops :] = [name := f"result {len(steps)}"]
        pool[name] = latest
        return [name]

    def subtree(is_root):
        choices = next(remaining)
        if choices[0] < symbols.first_leaf:
            return step(subtree(False), subtree(False), choices[0] - 1, is_root)
        places = [choice - symbols.first_leaf for choice in choices]
        return step(["one"], places, symbols.operators.index("*"), True) if is_root else places

    subtree(True)
    return steps
