"""The settings of the methods that learn from answers alone."""

from typing import Literal

from mwpbench import Settings, setting

_BUDGET = "The most formulas that the search may execute."
_TOLERANCE = "How near the answer a formula must come, in the search."
_MAX_OPERATORS = "The most operators in any formula."
_BUFFER = "Formulas kept for a problem; 0 for all."
_PRETRAIN = "With `annotations`, also learn from the dataset's equations."


class SearchSettings(Settings, prefix="method"):
    """The symbols, the sizes and the budget that all these methods search with."""

    attempts: int = setting(100_000_000, _BUDGET, min=0, max=10**15)
    constants: str = setting(
        "1 100",
        "The constants that a formula may use.",
        pattern=r"none| *(-?[0-9]{1,15}(\.[0-9]{1,15})?( +|$)){1,32}",
        like="up to 32 numbers with spaces between them, or none",
    )
    power: bool = setting(False, "Also use the operator ^.")
    use_every_number: bool = setting(
        False, "Have MAPO and LBF explore no tree that is too small for all of a text's numbers."
    )
    extra_operators: int = setting(
        2, "Operators allowed beyond the k - 1 that join k numbers.", min=0, max=50
    )
    max_operators: int = setting(15, _MAX_OPERATORS, min=0, max=50)
    tolerance: float = setting(1e-5, _TOLERANCE, min=1e-12)


class ReinforceSettings(SearchSettings):
    draws: int = setting(16, "Trees sampled for a problem at each step.", min=1, max=64)
    entropy: float = setting(
        0.1,
        "The weight of the bonus for entropy. It falls to 0 as training goes on.",
        min=0,
        neutral=0.0,
    )
    advantage: Literal["others", "grpo", "maxrl"] = setting(
        "others",
        "A draw's reward less the baseline; or less the mean of its problem's draws, and divided "
        "by their standard deviation (GRPO) or by that mean (MaxRL).",
        neutral="others",
    )
    baseline: Literal["none", "average", "others"] = setting(
        "others",
        "The baseline under `advantage=others`: the mean reward of the problem's other draws, or "
        "a moving average.",
    )
    pretrain: Literal["none", "annotations"] = setting("none", _PRETRAIN)
    pretrain_share: float = setting(
        0.5, "The share of the epochs that are spent on annotations alone.", min=0, max=1
    )


class SetSizeSettings(SearchSettings):
    """What MAPO and LBF have in common: they write a tree of each size for a problem."""

    warm_up: float = setting(
        0.05,
        "The share of the epochs in which chance shapes trees of five symbols, and samples reuse "
        "no leaf.",
        min=0,
        max=1,
    )
    constants_after: float = setting(
        0.01, "The share of the epochs in which no constant is explored.", min=0, max=1
    )
    follow_budget: bool = setting(
        False,
        "Count `warm_up` and `constants_after` as shares of the attempts, if those go faster.",
        neutral=False,
    )


class MapoSettings(SetSizeSettings):
    likelihood: Literal["masked", "free"] = setting(
        "free", "Whether a tree's likelihood is taken under the masks that set its size."
    )
    buffer: int = setting(10, _BUFFER, min=0)
    weighting: Literal["clipped", "uniform"] = setting(
        "clipped", "How the formulas within a buffer are weighted."
    )
    clip: float = setting(0.1, "The least weight of a buffer.", min=0, max=1)


class LbfSettings(SetSizeSettings):
    fix_rounds: int = setting(
        50, "Tries at fixing each tree; 1 is the one-step fix alone.", min=1, max=10_000
    )
    memory: bool = setting(True, "Keep fixes from one epoch to the next.")
    buffer: int = setting(0, _BUFFER, min=0)
    pairs_a_step: int = setting(
        64, "Formulas in one optimiser step; 0 for all of a batch's.", min=0
    )


class WsflSettings(SearchSettings):
    tolerance: float = setting(1e-3, _TOLERANCE, min=1e-12)
    dbs: bool = setting(True, "Use difference-based scoring.")
    beta: float = setting(1.0, "The weight of difference-based scoring.", min=0)
    length_bonus: bool = setting(True, "Add 1 / length to a formula's score.")
    execute: Literal["chosen", "proposed"] = setting(
        "proposed", "Execute only the node that is chosen, or every neighbour that is proposed."
    )
    iterations: int = setting(20, "The most nodes that one search explores.", min=1, max=10**9)
    nodes: int = setting(6_000, "The most nodes that a search's graph holds.", min=3, max=10**6)
    prune: bool = setting(
        True, "Let a graph that is nearly full drop its least promising nodes.", neutral=False
    )
    searches: int = setting(256, "Searches that run side by side, in a wave.", min=1, max=1024)
    refill: bool = setting(
        False, "Run further waves in the time that the first one's longest search took."
    )
    tries: int = setting(3, "Searches for one template; 0 for no limit.", min=0)
    updates: int = setting(100, "The policy's steps after each round of searches.", min=0)
    respell: bool = setting(True, "Store each formula as ENUM would spell it.", neutral=False)
    policy: Literal["network", "backbone"] = setting(
        "network", "What steers the search: a network that all backbones share, or the run's own."
    )
    policy_embedding: int = setting(
        300, "The size of that network's word vectors.", min=1, max=8192
    )
    policy_embedding_std: float = setting(
        1.0, "Their standard deviation at the start.", min=0, neutral=1.0
    )
    policy_hidden: int = setting(512, "The size of that network's states.", min=2, max=8192)
    policy_layers: int = setting(2, "Its number of recurrent layers.", min=1, max=16)
    policy_dropout: float = setting(0.0, "Its rate of dropout.", min=0, max=0.95, neutral=0.0)
    policy_batch_size: int = setting(64, "Formulas in each of its steps.", min=1, max=100_000)
    policy_learning_rate: float = setting(1e-3, "Its learning rate, which is constant.", min=0)
    pretrain: Literal["none", "annotations"] = setting("none", _PRETRAIN)
    pretrain_updates: int = setting(20_000, "The policy's steps on those annotations.", min=0)


class EnumSettings(SearchSettings):
    attempts: int = setting(10**11, _BUDGET, min=0, max=10**15)
    power: bool = setting(False, "ENUM cannot use the operator ^.", choices=[False])
    max_operators: int = setting(5, _MAX_OPERATORS, min=0, max=6)
    tolerance: float = setting(1e-4, _TOLERANCE, min=1e-12)
    attempts_a_problem: int = setting(
        2_000_000, "The most attempts that one problem may take.", min=0, max=10**12
    )
    candidates: int = setting(64, "Formulas kept for a problem.", min=1, max=4096)
    margin: float = setting(4.0, "How much dearer than the cheapest a candidate may be.", min=0)
    unused_cost: float = setting(1.0, "The cost of leaving a number unused.", min=0, max=100)
    learn_prior: bool = setting(True, "Learn the prior, rather than take it from the costs alone.")
    prior_weight: float = setting(0.5, "The power of the prior, beside the model.", min=0, max=10)
    in_loss: int = setting(3, "The most candidates in a problem's loss.", min=1)
    sure: float = setting(
        0.95,
        "The belief that a problem's best candidate needs before it is trained on. At least half "
        "of the problems start at once.",
        min=0,
        max=1,
    )
    rerankings: int = setting(3, "How often the candidates are re-ranked.", min=0, max=1000)
    settled_after: float = setting(
        0.45, "The share of the epochs after which the last re-ranking comes.", min=0, max=1
    )
