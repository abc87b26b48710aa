"""The settings of the methods that learn from gold equations."""

from typing import Literal

from mwpbench import Settings, setting


class OriSettings(Settings, prefix="method"):
    respell: bool = setting(
        False,
        "Rewrite gold equations as ENUM spells them. Those with ^ or over five operators stay.",
        neutral=False,
    )


class KnowledgeSettings(OriSettings):
    """What LeAp and LeAp-EK have in common."""

    knowledge: str = setting(
        "auto", "A knowledge base's name, a file of yours, or `none`.", is_path=True
    )
    semantics: bool = setting(True, "Use the semantics-enhanced module.")
    reasoning: bool = setting(True, "Use the reasoning-enhanced module.")
    dropout: float = setting(0.5, "The rate of dropout in those two modules.", min=0, max=0.95)


class LeapSettings(KnowledgeSettings):
    alpha: float = setting(
        0.2, "The share of the knowledge base's pairs that the prior knows.", min=0, max=1
    )
    prior: float = setting(0.1, "The prior probability of an edge.", min=0.0001, max=0.9999)
    known_prior: float = setting(
        0.5, "The prior probability of a known edge.", min=0.0001, max=0.9999
    )
    prior_weight: float = setting(
        0.1, "The weight of each of the prior's terms in the loss.", min=0
    )
    first_temperature: float = setting(
        0.5, "The temperature at which edges are sampled in the first epoch.", min=0.001
    )
    last_temperature: float = setting(0.1, "The same in the last epoch.", min=0.001)
    test_edges: Literal["threshold", "expected"] = setting(
        "threshold", "Outside training, an edge is either 0 or 1, or else its probability."
    )
    prior_words: Literal["all", "base"] = setting(
        "all",
        "The words that the prior and the ranking cover: all, or the knowledge base's.",
        neutral="all",
    )
    directed: bool = setting(False, "Give the known edges a direction.", neutral=False)
    operator_weight_fall: float = setting(
        0.0,
        "The share of its weight that the prior's word-operator term loses during training.",
        min=0,
        max=1,
        neutral=0.0,
    )
    normalise: bool = setting(True, "Scale an operator's edges to sum to 1.", neutral=True)


class LeapEkSettings(KnowledgeSettings):
    operator_edges: Literal["uniform", "zero"] = setting(
        "uniform", "Whether an operator is linked to all words alike, or to none."
    )
