"""The base of the methods that learn from answers alone."""

from collections.abc import Sequence

from mwpbaselines.backbones import Backbone, Predictor
from mwpbaselines.inputs import Examples, ProblemTable, Vocabulary
from mwpbaselines.search.tracker import SearchTracker
from mwpbaselines.settings.answers import SearchSettings
from mwpbaselines.settings.neural import DecodeSettings, TrainSettings
from mwpbaselines.training.method import Method
from mwpbench import Find, MwpbenchError, Question, RunContext, SearchLog


class AnswerOnly(Method):
    """A method that searches for formulas within a budget, and reports how its search went."""

    def __init__(self, context: RunContext) -> None:
        self.context = context
        self.epochs = TrainSettings.of(context.settings).epochs
        self.decoding = DecodeSettings.of(context.settings)
        self.tracker = SearchTracker(SearchSettings.of(context.settings).attempts)

    def for_teacher(self) -> Method | None:
        """Use no teacher: labels appear only as the model trains, too late to train one on."""
        return None

    def attach(self, model: Backbone, vocabulary: Vocabulary) -> None:
        self._model = model

    def found_nothing(self, examples: Examples) -> MwpbenchError:
        tried = f"{len(examples)} training problems in {self.tracker.attempts:,} attempts"
        return MwpbenchError(f"the search found no formula for any of the {tried}")

    def finds(self) -> list[Find]:
        return self.tracker.finds(self.symbols)

    def snapshot_model(self, trained: Predictor) -> tuple[Predictor, DecodeSettings]:
        """Return a model that the snapshots' weights fit, and the settings to decode it with."""
        return trained, self.decoding

    def after_training(self, model: Backbone, problems: ProblemTable) -> None:
        self._seconds = self.tracker.seconds

    def search_log(self, reader: Predictor, questions: Sequence[Question]) -> SearchLog:
        snapshots = list(self.tracker.replay(*self.snapshot_model(reader), questions))
        attempts, finds = self.tracker.attempts, self.finds()
        return SearchLog(attempts=attempts, seconds=self._seconds, finds=finds, snapshots=snapshots)
