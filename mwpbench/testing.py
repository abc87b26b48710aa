"""What must hold of any solver, as tests for pytest to inherit.

class TestMine(SolverContract):
    overrides = {"method": "mine"}
"""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from mwpbench.config.search import import_target
from mwpbench.data.problem import Example, Problem, Question, WorkedExample
from mwpbench.data.splits import load_splits
from mwpbench.data.text import RAW, read_question
from mwpbench.runs.execute import examples_of, new_context
from mwpbench.runs.workspace import Stopped
from mwpbench.scoring.judge import Outcome, judge
from mwpbench.solver import Prediction, Workspace
from mwpbench.sweep.launch import plan_one

__all__ = ["SolverContract", "Trial"]


class Trial:
    """A solver as a run would make it, by default at the preset `smoke`, with a few toy problems.

    Attributes:
        examples: What `fit` is given. They have no equation if the method is answer-only.
        questions: Unseen ones.
    """

    def __init__(
        self, overrides: Mapping[str, Any], folder: Path, workspace: Workspace | None = None
    ) -> None:
        spec = plan_one({"preset": "smoke", **overrides})
        train, test = (load_splits(spec.corpus, name, 0)[name] for name in ("train", "test"))
        self.examples: Sequence[Example] | Sequence[WorkedExample] = examples_of(
            train[:60], spec.supervision
        )
        self.questions = [problem.question for problem in test[:8]]
        context = new_context(spec, folder, "cpu", lambda record: None, lambda predictions: 0.0)
        self.context = replace(context, workspace=workspace or Workspace())
        self.solver = import_target(str(spec.cell.method.solver))(self.context)

    def fit(self) -> "Trial":
        self.solver.fit(self.examples, [])
        return self

    def answers(self, questions: Sequence[Question] | None = None) -> list[Outcome]:
        """The solver's predictions, as the harness reads them."""
        asked = self.questions if questions is None else questions
        predictions = self.solver.predict(asked)
        assert len(predictions) == len(asked), "predict() must give one prediction a question"
        assert all(isinstance(own, Prediction) for own in predictions), "each must be a Prediction"
        return [judge(Problem(q, None), own) for q, own in zip(asked, predictions, strict=True)]


class SolverContract:
    """Subclass it as `Test…`, with the `overrides` that choose your solver."""

    overrides: ClassVar[Mapping[str, Any]] = {}

    def trial(self, folder: Path, workspace: Workspace | None = None, **overrides: Any) -> Trial:
        return Trial({**self.overrides, **overrides}, folder, workspace)

    def test_a_prediction_depends_on_its_own_question_alone(self, tmp_path: Path) -> None:
        trial = self.trial(tmp_path).fit()
        together = trial.answers()
        assert trial.answers(trial.questions[::-1]) == together[::-1], "their order matters"
        assert trial.answers(trial.questions[2:3]) == together[2:3], "their company matters"

    def test_odd_questions_get_a_prediction(self, tmp_path: Path) -> None:
        trial = self.trial(tmp_path).fit()
        texts = "", "No number here.", "Just 1", "Add " + ", ".join(map(str, range(30))), "3 只猫"
        trial.answers([read_question(text, text, RAW) for text in texts])
        trial.answers([])

    def test_a_seed_repeats(self, tmp_path: Path) -> None:
        first, second = (self.trial(_new(tmp_path)).fit().answers() for _ in range(2))
        assert first == second, "two runs with one seed differ: seed all chance by context.seed"

    def test_a_resumed_run_equals_an_undisturbed_one(self, tmp_path: Path) -> None:
        """A solver that saves no checkpoints simply starts again."""
        counting = _Interrupting(at=None)
        undisturbed = self.trial(_new(tmp_path), counting).fit()
        workspace, folder = _Interrupting(at=counting.calls), _new(tmp_path)
        with suppress(Stopped):
            self.trial(folder, workspace).fit()
        resumed = self.trial(folder, workspace).fit()
        assert self.outcome(resumed) == self.outcome(undisturbed), "a checkpoint misses some state"

    def test_a_loaded_solver_predicts_as_the_trained_one(self, tmp_path: Path) -> None:
        trained, loaded = self.trial(tmp_path).fit(), self.trial(tmp_path)
        if not hasattr(loaded.solver, "load"):
            import pytest

            pytest.skip("it has no load(), so `mwpbench solve` cannot use it")
        loaded.solver.load()
        assert loaded.answers() == trained.answers(), "load() misses some of what fit() learned"

    def outcome(self, trial: Trial) -> object:
        """What two equal runs must agree in."""
        return trial.answers()


class _Interrupting(Workspace):
    """It stops the run at one checkpoint, and has that ready for the next."""

    def __init__(self, at: int | None) -> None:
        self.calls, self._at = 0, at
        self._stage: str | None = None
        self._saved: dict[str | None, bytes] = {}
        self._finished: dict[str, bytes] = {}

    def checkpoint(self, state: Callable[[], bytes]) -> None:
        self.calls += 1
        if self.calls == self._at:
            self._saved[self._stage] = state()
            raise Stopped

    def resume(self) -> bytes | None:
        return self._saved.get(self._stage)

    def stage(self, name: str, work: Callable[[], bytes]) -> bytes:
        outer, self._stage = self._stage, name
        try:
            if name not in self._finished:
                self._finished[name] = work()
            return self._finished[name]
        finally:
            self._stage = outer


def _new(parent: Path) -> Path:
    return Path(tempfile.mkdtemp(dir=parent))
