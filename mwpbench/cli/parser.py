"""The command line's grammar."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from mwpbench import __version__
from mwpbench.cli import compare as comparing
from mwpbench.cli import completion, data, results, runs, sweeps
from mwpbench.errors import unknown

_OUT_HELP = "the sweep's folder (default: results)"
_CLUSTER_HELP = "local, slurm or a profile (default: slurm where it is present)"
_PROFILE_HELP = "changes to the cluster's profile"
_DATASET_HELP = "a dataset's name, a file, a folder or a Hub id"
_PROBES = "distractor, question-first, numbers, shuffled, no-question"
_CELL_HELP = "a run's folder, or DIR:backbone+method"
_SPLIT_HELP = "train, valid, test or all (default: test)"
_TEST_HELP = (
    "crossed-t, mcnemar, paired-t, paired-t-seeds, paired-t-folds, nadeau-bengio or "
    "multi-bootstrap (default: crossed-t, or mcnemar between two prediction files)"
)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)  # abbreviations break as flags are added
        self.flags: list[str] = []
        self.commands: dict[str, _Parser] = {}

    def flag(self, name: str, about: str, **options: Any) -> Any:
        self.flags.append(name)
        return self.add_argument(name, help=about, **options)

    def settings(self, about: str, metavar: str = "key=value") -> None:
        """Take any number of `key=value` arguments."""
        action: Any = self.add_argument("overrides", nargs="*", metavar=metavar, help=about)
        action.completer = completion.overrides

    def check_command(self, words: Sequence[str]) -> None:
        """Refuse a mistyped command, and name the nearest one."""
        if not (self.commands and words) or words[0].startswith("-"):
            return
        if words[0] not in self.commands:
            self.error(str(unknown("command", words[0], self.commands)))
        self.commands[words[0]].check_command(words[1:])

    def switch(self, name: str, about: str) -> None:
        self.flag(name, about, action="store_true")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.format_usage()}error: {message}\n")


class _Commands:
    def __init__(self, parent: _Parser) -> None:
        self._parsers = parent.add_subparsers(required=True, metavar="COMMAND")
        parent.commands = self._parsers.choices

    def add(self, name: str, about: str, command: Callable[[Any], int] | None = None) -> _Parser:
        parser = self._parsers.add_parser(name, help=about, description=about)
        parser.set_defaults(command=command, parser=parser)
        return parser


def build_parser() -> _Parser:
    root = _Parser(prog="mwpbench", description="Train, test and rank math word problem solvers.")
    root.add_argument("--version", action="version", version=f"mwpbench {__version__}")
    commands = _Commands(root)
    _add_run_commands(commands)
    _add_result_commands(commands)
    _add_data_commands(commands)
    about = "Print the script that makes a shell complete commands and settings."
    script = commands.add("completion", about, completion.print_script)
    shells = completion.SHELLS
    script.add_argument("shell", metavar="SHELL", choices=shells, help=", ".join(shells))
    return root


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    root = build_parser()
    if "_ARGCOMPLETE" in os.environ:
        completion.complete(root)
    root.check_command(words)

    # argparse stops collecting overrides at the first flag, and leaves the later ones over.
    arguments, left_over = root.parse_known_args(words)
    for word in left_over:
        if word.startswith("-"):
            flag = word.partition("=")[0]
            arguments.parser.error(str(unknown("flag", flag, [*arguments.parser.flags, "--help"])))
        if "overrides" not in arguments:
            arguments.parser.error(f"unexpected argument '{word}'")
        arguments.overrides.append(word)
    for option in "columns", "encoding", "language":
        if "overrides" in arguments and (value := getattr(arguments, option, None)):
            arguments.overrides.append(f"dataset.{option}={value}")
    return arguments


def _add_json(parser: _Parser) -> None:
    parser.switch("--json", "print one JSON document")


def _add_reading(parser: _Parser, *, of_dataset: bool = True) -> None:
    about = "name a file's columns: text=input,answer=target; without a header, text=1,answer=2"
    parser.flag("--columns", about, metavar="ROLE=COLUMN,…")
    about = "for text files that are not UTF-8 and have no byte-order mark: cp1252, gb18030, …"
    parser.flag("--encoding", about, metavar="NAME")
    if of_dataset:
        about = "the language of a dataset of yours: de, ja, … (default: identified from its texts)"
        parser.flag("--language", about, metavar="CODE")


def _add_evaluations(parser: _Parser, about: str) -> None:
    parser.flag("--on", f"{about} these datasets, built in or yours", metavar="D,…")
    parser.flag("--probe", f"{about} problems that these change: {_PROBES}", metavar="P,…")


def _add_run_commands(commands: _Commands) -> None:
    sweep = commands.add("sweep", "Run what is missing of a grid, then report.", sweeps.sweep)
    sweep.settings("names and settings; a list with commas runs each of its values")
    grid = sweep.flag("--grid", "a grid from `mwpbench list`, or a YAML file", metavar="NAME|FILE")
    grid.completer = completion.grids
    sweep.flag("--out", _OUT_HELP, metavar="DIR", default="results")
    sweep.flag("--records", "count the runs that this report has as done", metavar="DIR")
    sweep.flag("--cluster", _CLUSTER_HELP, metavar="NAME|FILE")
    sweep.switch("--wait", "follow SLURM's jobs until they have ended")
    sweep.flag(
        "--jobs", "at most N runs at once (default: by cores and GPUs)", type=int, metavar="N"
    )
    sweep.switch("--dry-run", "list the runs, their cost and what they lack, and start nothing")
    sweep.flag("--gpus", "with --dry-run: say how many days N GPUs take", type=int, metavar="N")
    sweep.switch("--force", "do the runs afresh, even those that are done")
    _add_evaluations(sweep, "also test each run on")
    _add_reading(sweep)
    _add_json(sweep)

    evaluate = commands.add("evaluate", "Test trained runs on other problems.", sweeps.evaluate)
    evaluate.add_argument("runs", metavar="RUNS", help=f"a sweep's folder, {_CELL_HELP}")
    evaluate.add_argument("overrides", nargs="*", metavar="cluster.key=value", help=_PROFILE_HELP)
    _add_evaluations(evaluate, "test on")
    evaluate.flag("--out", "the sweep to add the results to (default: the runs')", metavar="DIR")
    evaluate.flag("--cluster", _CLUSTER_HELP, metavar="NAME|FILE")
    evaluate.switch("--wait", "follow SLURM's jobs until they have ended")
    evaluate.flag("--jobs", "at most N evaluations at once", type=int, metavar="N")
    _add_reading(evaluate)
    _add_json(evaluate)

    tune = commands.add("tune", "Search settings on validation data, for a grid file.", sweeps.tune)
    tune.settings("the cells to tune")
    tune.flag("--space", "YAML with each setting's choices or range", metavar="FILE", required=True)
    tune.flag("--trials", "how many each cell gets", type=int, metavar="N", required=True)
    tune.flag("--file", "the grid file to add to (default: tuned.yaml in --out)", metavar="FILE")
    tune.flag("--out", _OUT_HELP, metavar="DIR", default="results")
    tune.flag("--cluster", _CLUSTER_HELP, metavar="NAME|FILE")
    tune.flag("--jobs", "at most N runs at once", type=int, metavar="N")
    _add_reading(tune)
    _add_json(tune)

    run = commands.add("run", "Do one run, in this process.", runs.run)
    run.settings("the run's names and settings")
    run.flag("--out", _OUT_HELP, metavar="DIR", default="results")
    run.switch("--force", "do it afresh, even if it is done")
    run.switch("--pdb", "stop in the debugger at an exception")
    _add_reading(run)
    _add_json(run)

    solve = commands.add("solve", "Answer typed problems with a trained run.", runs.solve)
    solve.add_argument("run", metavar="RUN", help=_CELL_HELP)
    solve.add_argument("text", metavar="TEXT", nargs="+", help="each problem in its own quotes")
    _add_json(solve)

    predict = commands.add("predict", "Answer a file of problems, as JSON Lines.", runs.predict)
    predict.add_argument("runs", metavar="RUNS", help=f"{_CELL_HELP}, whose runs then vote")
    about = "a table or JSON with a column text, a .txt with a problem a line, or - to read input"
    predict.add_argument("file", metavar="FILE", help=about)
    predict.flag("--top", "list the K likeliest equations", type=int, metavar="K", default=1)
    _add_reading(predict, of_dataset=False)

    status = commands.add(
        "status", "Count a sweep's runs by state, and show what its jobs are doing.", sweeps.status
    )
    cancel = commands.add("cancel", "Stop a sweep's jobs, and no others.", sweeps.cancel)
    for parser in status, cancel:
        parser.add_argument("folder", metavar="DIR", nargs="?", default="results", help=_OUT_HELP)
        _add_json(parser)

    remove = commands.add("remove", "Take a cell out of a sweep and its report.", sweeps.remove)
    remove.add_argument("cell", metavar="CELL", help=_CELL_HELP)
    remove.flag("--dataset", "which of a sweep's datasets to take", metavar="D")
    remove.flag("--preset", "which of a sweep's presets to take", metavar="P")
    remove.flag("--split", "test or valid", metavar="S")
    remove.switch("--dry-run", "only say what would go")
    _add_json(remove)

    about = "Judge stored responses again, with today's reader."
    rescore = commands.add("rescore", about, results.rescore)
    rescore.add_argument("folder", metavar="DIR", nargs="?", default="results", help=_OUT_HELP)
    rescore.flag("--dataset", "where a dataset of yours is now", metavar="D")
    _add_reading(rescore)
    _add_json(rescore)

    listing = commands.add("list", "Show what can be run, or a cell's settings.", runs.list_names)
    about = "show the settings of this dataset, preset, backbone and method"
    listing.settings(about, "axis=name")
    _add_json(listing)
    doctor = commands.add("doctor", "Check that this machine can run it.", runs.doctor)
    doctor.flag("--cluster", _CLUSTER_HELP, metavar="NAME|FILE")
    doctor.add_argument("overrides", nargs="*", metavar="cluster.key=value", help=_PROFILE_HELP)
    doctor.switch("--train", "also have one short job train every backbone and method")
    _add_json(doctor)


def _add_result_commands(commands: _Commands) -> None:
    report = commands.add("report", "Write leaderboards from any sweeps.", results.report)
    report.add_argument("folders", metavar="DIR", nargs="*", default=["results"], help=_OUT_HELP)
    report.flag("--out", "where to write (default: report/ in the first DIR)", metavar="DIR")
    report.flag("--test", _TEST_HELP, metavar="NAME", default="auto")
    report.switch("--pdf", "write each figure as PDF too")
    report.switch("--variants", "show cells with changed settings in the search curves too")
    _add_json(report)

    table = commands.add("table", "Print cells by datasets, as a table for a paper.", results.table)
    table.add_argument("folders", metavar="DIR", nargs="*", default=["results"], help=_OUT_HELP)
    table.flag("--format", "latex, markdown (default) or csv", metavar="F", default="markdown")
    table.flag(
        "--kind", "scores (default), effects, robustness or transfer", metavar="K", default="scores"
    )
    table.flag("--cells", "the rows (default: all)", metavar="BACKBONE+METHOD,…", default="")
    table.flag("--datasets", "the columns, in order (default: all)", metavar="D,…", default="")
    table.flag("--preset", "which of a sweep's presets to take (default: all)", metavar="P")
    table.flag("--metric", "default: each dataset's headline metric", metavar="M")
    table.flag("--test", _TEST_HELP, metavar="NAME", default="auto")

    errors = commands.add("errors", "List a cell's mistakes by kind.", results.errors)
    errors.add_argument("cell", metavar="CELL", help=_CELL_HELP)
    errors.flag("--against", "list what it fixes and breaks against this cell", metavar="CELL")
    errors.switch("--by-chance", "list the answers that are right by a wrong equation instead")
    errors.flag("--seed", "default: the first", metavar="N", type=int)
    errors.flag("--dataset", "which of a sweep's datasets to take, or where yours is", metavar="D")
    errors.flag("--preset", "which of a sweep's presets to take", metavar="P")
    errors.flag("--split", "test or valid", metavar="S")
    errors.flag(
        "--limit",
        "show N problems (default: 10; --json has all)",
        metavar="N",
        type=int,
        default=10,
    )
    _add_reading(errors)
    _add_json(errors)

    compare = commands.add(
        "compare", "Test two cells, runs or prediction files.", comparing.compare
    )
    for name, shown in {"first": "A", "second": "B"}.items():
        compare.add_argument(
            name,
            metavar=shown,
            help="a file, a run's folder, DIR:backbone+method or DIR:all+method",
        )
    compare.flag("--dataset", "what files answer, or which of a sweep's to take", metavar="D")
    compare.flag("--preset", "which of a sweep's presets to take", metavar="P")
    compare.flag("--split", "test or valid", metavar="S")
    compare.flag("--fold", "one fold (default: all)", metavar="K", type=int)
    compare.flag("--metric", "default: the dataset's headline metric", metavar="M")
    compare.flag("--test", _TEST_HELP, metavar="NAME", default="auto")
    compare.flag(
        "--detect", "say how many seeds this difference needs", metavar="POINTS", type=float
    )
    compare.switch("--partial", "compare on just the problems that both answer")
    _add_reading(compare)
    _add_json(compare)

    check = commands.add("check", "Fail if a cell has dropped or is missing.", results.check)
    check.add_argument("folder", metavar="DIR", nargs="?", default="results", help=_OUT_HELP)
    check.flag("--against", "a stored reference, or a report's or a sweep's folder", metavar="FILE")
    check.flag("--save", "store DIR as a reference instead", metavar="FILE")
    _add_json(check)

    knowledge = commands.add(
        "knowledge", "Show and export a run's learned graph of words.", results.knowledge
    )
    knowledge.add_argument("run", metavar="RUN", help="a run's folder, or a cell of a sweep")
    knowledge.flag("--out", "where to write (default: knowledge/ in RUN)", metavar="DIR")
    knowledge.flag(
        "--neighbours", "export N edges a word (default: 20)", type=int, metavar="N", default=20
    )
    _add_json(knowledge)


def _add_data_commands(commands: _Commands) -> None:
    score = commands.add("score", "Score a file of predictions.", data.score)
    score.add_argument("file", metavar="FILE", help="the predictions, or another harness's log")
    score.flag("--dataset", "the dataset that they answer", metavar="D", required=True)
    score.flag("--split", _SPLIT_HELP, metavar="S")
    score.flag("--fold", "one fold (default: all)", metavar="K", type=int)
    score.flag("--name", "add the system to a leaderboard under this name", metavar="NAME")
    score.flag("--out", "the sweep to add it to (default: results)", metavar="DIR")
    score.flag(
        "--supervision",
        "rank it with: equations (default), answers, annotations or none",
        metavar="S",
    )
    score.flag("--save", "write each response, its value and its verdict here", metavar="FILE")
    score.switch("--partial", "score just the problems that the file answers")
    _add_reading(score)
    _add_json(score)

    label = commands.add("label", "Make equations for a dataset from its answers.", data.label)
    label.add_argument("dataset", metavar="D", help=_DATASET_HELP)
    label.settings("the settings of the run that makes them")
    label.flag("--file", "a new JSON Lines file (default: standard output)", metavar="FILE")
    label.flag(
        "--out",
        "the sweep's folder, for the run (default: results)",
        metavar="DIR",
        default="results",
    )
    label.flag(
        "--min-confidence", "leave out formulas below this", metavar="P", type=float, default=0.0
    )
    _add_reading(label)

    group = _Commands(commands.add("data", "List, fetch, audit and export datasets."))
    _add_json(group.add("list", "Show sizes, licences and citations.", data.list_datasets))
    fetch = group.add(
        "fetch", "Download a dataset or a knowledge base, and any model that is named.", data.fetch
    )
    export = group.add("export", "Print a split as JSON Lines.", data.export)
    audit = group.add("audit", "Count duplicates, overlap and flawed labels.", data.audit)
    audit.flag("--against", "also count overlap with this dataset's training data", metavar="D")
    _add_json(audit)
    for parser in fetch, export, audit:
        parser.add_argument("dataset", metavar="D", help=_DATASET_HELP)
        if parser is fetch:
            parser.settings("settings that name a model or a training file")
        else:
            parser.settings("a file in place of its training part", "dataset.train_file=PATH")
        _add_reading(parser)
    export.flag("--split", _SPLIT_HELP, metavar="S", default="test")
    export.flag("--probe", f"change the problems: {_PROBES}", metavar="P")
    export.flag("--fold", "one fold (default: 0)", metavar="K", type=int, default=0)
