"""The settings that every backbone has: the network's sizes, its training and its decoding."""

from collections.abc import Mapping
from typing import Any, Literal

from mwpbench import Settings, setting


class ModelSettings(Settings, prefix="model"):
    """The sizes of a network and of its vocabulary."""

    embedding: int = setting(128, "The size of a word vector.", min=1, max=8192)
    embedding_std: float = setting(1.0, "The word vectors' standard deviation at the start.", min=0)
    hidden: int = setting(512, "The size of a hidden state.", min=1, max=8192)
    layers: int = setting(2, "The number of recurrent layers.", min=1, max=16)
    dropout: float = setting(0.5, "The rate of dropout.", min=0, max=0.95)
    min_word_count: int = setting(5, "How often a word must occur to be known.", min=1)
    min_constant_count: int = setting(5, "How often a literal must occur to be a constant.", min=1)
    typed_numbers: bool = setting(
        False, "Read plain numbers, percentages and fractions as different tokens."
    )
    number_features: bool = setting(
        False,
        "Also read each number's size, rank and wholeness, and whether it divides another.",
        neutral=False,
    )
    fp16: bool = setting(
        False, "Run the encoder's recurrent layers in half precision, for a GPU.", neutral=False
    )
    pretrained: str | None = setting(
        None,
        "A pretrained encoder, as a Hugging Face id or a folder, to embed the words with.",
        neutral=None,
        ranked_apart=True,
        is_path=True,
        pin="mwpbaselines.hub:pin_encoder",
    )
    finetune: bool = setting(
        False, "Train the pretrained encoder too.", neutral=False, ranked_apart=True
    )
    label_smoothing: float = setting(
        0.0,
        "Label smoothing in cross-entropy. Policy gradients have none.",
        min=0,
        max=0.9,
        neutral=0.0,
    )
    word2vec: bool = setting(
        False, "Start the word vectors from word2vec of the training texts.", neutral=False
    )


class TrainSettings(Settings, prefix="train"):
    """Batches, the optimiser and its learning rate."""

    epochs: int = setting(80, "Passes over the training problems.", min=0)
    batch_size: int = setting(64, "Problems in a batch.", min=1)
    bucket_batches: int = setting(
        1, "Within this many batches, texts of similar length go together.", min=1
    )
    optimizer: Literal["adam", "adamw"] = setting("adam", "The optimiser.")
    learning_rate: float = setting(1e-3, "The first learning rate, or the peak one.", min=0)
    finetune_learning_rate: float = setting(
        2e-5, "The same for a pretrained encoder that is fine-tuned.", min=0, neutral=2e-5
    )
    schedule: Literal["step", "one-cycle"] = setting(
        "step",
        "`step` halves the rate in steps. `one-cycle` rises for 15% of training, then falls to 0.",
    )
    halve_every: int = setting(20, "Epochs between halvings, under `step`.", min=1)
    weight_decay: float = setting(1e-5, "The optimiser's weight decay.", min=0)
    clip_norm: float = setting(0.0, "The limit on the gradient's norm; 0 for none.", min=0)
    bf16: bool | None = setting(
        None,
        "Do large products in bfloat16. With null, a CPU that has AVX-512 BF16 does.",
        not_in_id_at=(None, False),
    )


class DecodeSettings(Settings, prefix="decode"):
    """Beam search."""

    beam: int = setting(5, "The width of the beam.", min=1, max=100)
    max_symbols: int = setting(45, "The most symbols in an expression.", min=1, max=1000)
    grammar: bool = setting(
        False, "Let sequence decoders write only well-formed expressions.", neutral=False
    )


def backbone_options(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings under `backbone.`, which a backbone takes as keyword arguments."""
    named = (key for key in settings if key.startswith("backbone."))
    return {key.removeprefix("backbone."): settings[key] for key in named}
