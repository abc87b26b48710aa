"""A benchmark harness for math word problem solvers.

The names in `__all__` are the public interface. Submodules are not, and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mwpbench._version import __version__
from mwpbench.data.problem import Example, Parse, Problem, Question, WorkedExample
from mwpbench.errors import MwpbenchError
from mwpbench.expr.tree import Expr, ExpressionError, Slot
from mwpbench.solver import (
    Find,
    KnowledgeBase,
    Prediction,
    RunContext,
    SearchLog,
    Snapshot,
    Solver,
    Workspace,
)

if TYPE_CHECKING:
    from mwpbench.cluster.launch import submit_sweep
    from mwpbench.comparison.paired import compare
    from mwpbench.comparison.regression import check, save_reference
    from mwpbench.config.listing import list_names
    from mwpbench.data.audit import audit_dataset
    from mwpbench.data.splits import load_problems
    from mwpbench.data.tables import export_dataset, fetch_dataset, list_datasets
    from mwpbench.doctor import check_machine
    from mwpbench.records.tables import read_history, read_predictions, read_runs
    from mwpbench.report.knowledge.single import analyse_knowledge
    from mwpbench.report.write import write_report
    from mwpbench.runs.external import add_system
    from mwpbench.runs.labels import label_dataset
    from mwpbench.runs.trained import Solution, TrainedRun, solve
    from mwpbench.scoring.predictions_file import score_file
    from mwpbench.sweep.cancel import cancel_sweep
    from mwpbench.sweep.launch import plan_sweep, run_one, run_sweep
    from mwpbench.sweep.status import sweep_status

__all__ = [
    "Example",
    "Expr",
    "ExpressionError",
    "Find",
    "KnowledgeBase",
    "MwpbenchError",
    "Parse",
    "Prediction",
    "Problem",
    "Question",
    "RunContext",
    "SearchLog",
    "Slot",
    "Snapshot",
    "Solution",
    "Solver",
    "TrainedRun",
    "WorkedExample",
    "Workspace",
    "__version__",
    "add_system",
    "analyse_knowledge",
    "audit_dataset",
    "cancel_sweep",
    "check",
    "check_machine",
    "compare",
    "export_dataset",
    "fetch_dataset",
    "label_dataset",
    "list_datasets",
    "list_names",
    "load_problems",
    "plan_sweep",
    "read_history",
    "read_predictions",
    "read_runs",
    "run_one",
    "run_sweep",
    "save_reference",
    "score_file",
    "solve",
    "submit_sweep",
    "sweep_status",
    "write_report",
]

# These load on first use, so that importing the package costs next to nothing.
_LAZY = {
    "Solution": "runs.trained",
    "TrainedRun": "runs.trained",
    "add_system": "runs.external",
    "analyse_knowledge": "report.knowledge.single",
    "audit_dataset": "data.audit",
    "cancel_sweep": "sweep.cancel",
    "check": "comparison.regression",
    "check_machine": "doctor",
    "compare": "comparison.paired",
    "export_dataset": "data.tables",
    "fetch_dataset": "data.tables",
    "label_dataset": "runs.labels",
    "list_datasets": "data.tables",
    "list_names": "config.listing",
    "load_problems": "data.splits",
    "plan_sweep": "sweep.launch",
    "read_history": "records.tables",
    "read_predictions": "records.tables",
    "read_runs": "records.tables",
    "run_one": "sweep.launch",
    "run_sweep": "sweep.launch",
    "save_reference": "comparison.regression",
    "score_file": "scoring.predictions_file",
    "solve": "runs.trained",
    "submit_sweep": "cluster.launch",
    "sweep_status": "sweep.status",
    "write_report": "report.write",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'mwpbench' has no attribute '{name}'")
        return getattr(import_module(f"mwpbench.{_LAZY[name]}"), name)
