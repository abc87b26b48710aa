"""What all the answer-only methods share: an account of their search."""

from collections.abc import Sequence

from mwpbaselines.backbones import Backbone
from mwpbaselines.backbones.assembly import Reader
from mwpbaselines.inputs import Examples, ProblemTable
from mwpbaselines.search.ledger import Ledger
from mwpbaselines.search.snapshots import Snapshots
from mwpbaselines.settings import DecodeSettings, section
from mwpbaselines.training.method import Method
from mwpbench import Find, MwpbenchError, Question, RunContext, SearchLog


class Searching(Method):
    def __init__(self, context: RunContext) -> None:
        self.settings = context.settings
        self.ledger, self.snapshots = Ledger(context.settings["method.attempts"]), Snapshots()

    def found_nothing(self, examples: Examples) -> MwpbenchError:
        return MwpbenchError(
            f"the search found no formula for any of the {len(examples)} training problems in "
            f"{self.ledger.attempts:,} attempts"
        )

    def finds(self) -> list[Find]:
        return self.ledger.finds(self.symbols)

    def snapshot_model(self, trained: Reader) -> tuple[Reader, DecodeSettings]:
        """The model that the snapshots are of, and how it decodes."""
        return trained, DecodeSettings(**section(self.settings, "decode"))

    def after_training(self, model: Backbone, problems: ProblemTable) -> None:
        self._seconds = self.ledger.seconds

    def search_log(self, reader: Reader, questions: Sequence[Question]) -> SearchLog:
        reader, decoding = self.snapshot_model(reader)
        return SearchLog(
            attempts=self.ledger.attempts,
            seconds=self._seconds,
            finds=self.finds(),
            snapshots=self.snapshots.replay(reader, questions, decoding),
        )
