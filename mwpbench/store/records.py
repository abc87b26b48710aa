"""A run's record: what the run is, what made it, and how it came out.

A record is self-contained. A report needs no config, code or dataset to show it.
"""

from typing import Annotated, Any, Literal, TypeAlias

import msgspec

from mwpbench.store.documents import Document, Model
from mwpbench.store.searches import Search

# A run trains a solver, or evaluates a trained one, or holds predictions that were made elsewhere.
Kind: TypeAlias = Literal["trained", "evaluation", "external"]
Failure: TypeAlias = Literal["failed", "diverged"]

_FileName = Annotated[str, msgspec.Meta(pattern=r"^[\w-]{1,200}\Z")]


class Titles(Model, frozen=True, kw_only=True):
    """The names that reports print."""

    dataset: str
    backbone: str  # empty for a solver that has none
    method: str


class TextReading(Model, frozen=True, kw_only=True):
    """How the texts of a user's dataset were read, so that `solve` can read a new one alike."""

    language: Annotated[str, msgspec.Meta(pattern=r"^[a-z]{2,3}(_\w+)?\Z")]
    convention: str  # how numbers were found; a key of `data.text.TYPED`


class Presentation(Model, frozen=True, kw_only=True):
    """What the configs of a run's backbone and method say about showing it."""

    baselines: dict[str, str]  # the `backbone` and the `method` that it is compared with
    order: dict[str, int] = {}  # their places in tables, where they declare one
    notes: dict[str, list[str]] = {}  # sentences for below a `table`, or the `search` curves
    citations: dict[str, str] = {}  # of its `backbone` and its `method`
    has_policy: bool = False  # whether its search's last snapshot is of a separate policy
    has_published_sizes: bool = False  # whether its preset has those of the papers


class Evaluation(Model, frozen=True, kw_only=True):
    """Which trained run was evaluated, where the record is of no training of its own."""

    run: str  # its id
    model: str | None = None  # the key of the weights that were used, once it is done
    trained_on: str  # its dataset's name
    title: str  # that dataset's title
    contents: str | None = None  # and its digest, if it is a user's
    is_transfer: bool  # whether it is tested on another dataset
    probe: str | None  # that changed the test problems
    probe_version: int = 1


class RunInfo(Model, frozen=True, kw_only=True):
    """What a report needs to know of a run, without its configs or its data."""

    id: _FileName
    kind: Kind
    dataset: str
    preset: str
    backbone: str
    method: str
    changes: dict[str, Any] = {}  # the settings that differed from the defaults when it was planned
    variant: str  # the same as `key=value`, for people: nothing reads it back
    ranked_apart: dict[str, Any] = {}  # the changes that put it on a leaderboard of their own
    not_in_id: list[str] = []  # its settings that cannot change a result
    # The settings whose defaults came from its `preset`, `backbone` or `method` alone.
    inherited: dict[str, list[str]] = {}
    # The method's settings that are not its paper's, each with its value here and there.
    departures: dict[str, tuple[Any, Any]] = {}
    restored: list[str] = []  # the changes that only bring back a value of that paper
    fold: int
    seed: int
    split: str  # the one that is scored: `test`, `valid` or `all`
    limit: int | None = None  # if only so many of its first problems are
    folds: int  # how many the dataset has
    protocol: str  # the dataset's split, in words
    metric: str  # the dataset's headline metric
    train_file: str | None  # the title of a user's file that replaced the training part
    titles: Titles
    data_key: _FileName  # shared by runs that learn from, and are scored on, the same problems
    contents: str | None = None  # the digest of a user's dataset
    reading: TextReading | None = None  # only for a user's dataset
    supervision: str  # what it learns from: `equations`, `answers`, `annotations` or `none`
    cell_key: _FileName  # shared by runs that differ only in fold and seed
    versions: dict[str, int] = {}  # of its `backbone` and its `method`
    superseded: list[str] = []  # those of the two that are known to have a later version
    code: dict[str, str] = {}  # the digest of a user's code, by the config that uses it
    code_edited: str | None = None  # when that code was last saved, in UTC
    evaluation: Evaluation | None = None
    presentation: Presentation


class DatasetPlace(Model, frozen=True, kw_only=True):
    """Where a run's dataset was and how its files were read, so that they can be read again."""

    location: str  # an absolute path, a Hub id, or a built-in dataset's name
    columns: dict[str, str]  # its `--columns`
    encoding: str | None = None  # its `--encoding`
    language: str | None = None  # its `--language`


class RunConfig(Document, frozen=True, kw_only=True):
    """`config.yaml`, written when a run is planned. Without paths, it is its compact record too."""

    run: RunInfo
    settings: dict[str, Any] = {}  # by dotted name, with users' files by their paths
    dataset: DatasetPlace | None = None
    failure: Failure | None = None  # in a compact record: how its last attempt ended


class ProblemCounts(Model, frozen=True, kw_only=True):
    train: int | None = None  # handed to the solver; its history says how many it `trained_on`
    validation: int | None = None
    scored: int
    missing: int | None = None  # of an external system: problems without a prediction
    unparsed: int | None = None  # responses from which no answer could be read
    skipped: int | None = None  # of a probe: the test problems that it does not apply to
    repeated: int | None = None  # of a transfer: scored problems that were trained on, verbatim
    repeated_templates: int | None = None  # those whose template was trained on
    out_of_reach: int | None = None  # those whose equation needs a constant that training lacked


class Seconds(Model, frozen=True, kw_only=True):
    """A run's time. It counts a shared stage in full, and neither waiting nor lost work."""

    train: float | None = None  # with loading
    predict: float | None = None
    total: float


class Provenance(Model, frozen=True, kw_only=True):
    """What a result was made with, as far as reports show it."""

    mwpbench: str  # the version
    commit: str | None
    cpu: str
    device: str  # `cpu`, or a GPU's name
    threads: int
    precision: str | None = None  # of a language model, or of training's products if not float32
    parser: str | None = None
    knowledge_base: str | None = None
    knowledge_coverage: str | None = None  # how much of the vocabulary that base has
    replies_cut_short: int | None = None  # of a language model, at its limit of tokens
    prompts_refused: int | None = None  # by a content filter or for their length
    refused_ids: str = ""  # those prompts' problems, with commas between
    served_model: str | None = None  # the model that a server said had answered
    system_fingerprint: str | None = None  # of that server; if several, with commas between
    substitutes: dict[str, Any]  # whatever stood in for what a method prescribes, by its role

    @property
    def processor(self) -> str:
        """What it ran on. Only times on the same one can be compared."""
        if self.device != "cpu":
            return self.device
        precision = f", {self.precision}" if self.precision else ""
        return f"{self.cpu} (threads: {self.threads}{precision})"


class SampleCounts(Model, frozen=True, kw_only=True):
    """How a run's samples fared, where it drew several at random for each problem."""

    drawn: int  # for each problem
    right: list[int]  # of those, by problem
    mean_accuracy: float
    pass_at: dict[str, float]  # by k


class RunResult(Document, frozen=True, kw_only=True):
    """`result.json`, which alone means that a run is done. Its compact record is a copy."""

    run: RunInfo
    settings: dict[str, Any] = {}  # by dotted name, with users' files by their titles
    metrics: dict[str, float]  # accuracies, from 0 to 1
    problems: ProblemCounts
    seconds: Seconds
    peak_memory_mb: int | None = None  # resident, in MiB, without its shared stages
    provenance: dict[str, Any]  # a Provenance, and whatever else the solver has added
    model: str | None = None  # the key of the files that its solver saved
    outcomes: dict[str, str] = {}  # by metric: a bit for each problem, packed, in base64
    reader: int | None = None  # the version of the reader of responses, if any was read
    samples: SampleCounts | None = None
    losses: list[float] = []  # by epoch
    failure: Failure | None = None  # `diverged`, if its last loss was not finite
    search: Search | None = None  # without its corrections, which quote the dataset
    analyses: dict[str, dict[str, Any]] = {}  # what its solver stored for sections of the report

    def __post_init__(self) -> None:
        if "answer_accuracy" not in self.metrics or not self.made_with:
            raise ValueError("it has no 'metrics.answer_accuracy'")
        if self.samples and len(self.samples.right) != self.problems.scored:
            raise ValueError("its 'samples' are not those of its problems")

    @property
    def made_with(self) -> Provenance:
        return msgspec.convert(self.provenance, Provenance)

    @property
    def reader_version(self) -> int:
        """The version that read its responses. A record of the first version's names none."""
        return self.reader or 1


class ProblemFacts(Document, frozen=True, kw_only=True):
    """`problems.json`: what reports slice the scored problems by.

    The facts are `seen`, `operators`, `category`, and `floor_<metric>`, which says whether the
    nearest-neighbour baseline is right.
    """

    facts: dict[str, list[bool | int | str | None]]  # columns in the order of the predictions


class Label(Model, frozen=True, kw_only=True):
    id: str  # of a training problem
    equation: str  # in infix
    confidence: float  # from 0 to 1


class Labels(Document, frozen=True, kw_only=True):
    """`labels.json`: the formulas that an answer-only method chose to train on."""

    labels: list[Label]
