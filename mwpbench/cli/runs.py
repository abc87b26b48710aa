"""The commands about runs. Imports wait until a command needs them, so `--help` is instant."""

import logging
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import TYPE_CHECKING

import mwpbench
from mwpbench.cli.output import print_figures, print_json, print_report
from mwpbench.config.overrides import parse_overrides

if TYPE_CHECKING:
    from mwpbench.sweep.status import Status

_RUNS_FAILED = 1


def sweep(arguments: Namespace) -> int:
    overrides = parse_overrides(arguments.overrides)
    if arguments.dry_run:
        planned = mwpbench.plan_sweep(arguments.grid, overrides)
        if arguments.json:
            print_json(planned)
        else:
            print(*(f"{run['id']}  {run['variant']}".strip() for run in planned), sep="\n")
            print(f"Runs: {len(planned)}.", file=sys.stderr)
        return 0
    result = mwpbench.run_sweep(
        arguments.grid, overrides, out=arguments.out, records=arguments.records, jobs=arguments.jobs
    )
    if arguments.json:
        print_json({**asdict(result.status), "ran": result.ran, "report": result.report.folder})
    else:
        print_report(result.report)
    if result.status.failed:
        sys.stdout.flush()
        print(f"\n{_failures(result.status)}\nThe same command tries these again.", file=sys.stderr)
    return _RUNS_FAILED if result.status.failed or result.status.missing else 0


def run(arguments: Namespace) -> int:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("mwpbench").setLevel(logging.INFO)
    with redirect_stdout(sys.stderr):  # whatever a solver prints is progress
        result = mwpbench.run_one(parse_overrides(arguments.overrides), out=arguments.out)
    if arguments.json:
        print_json(result)
    else:
        about = {"run": result["run"]["id"], "split": result["run"]["split"]}
        cost = {"seconds": result["seconds"]["total"], "peak_memory_mb": result["peak_memory_mb"]}
        made = result["provenance"]
        used = {key: made.get(key) for key in ("parser", "knowledge_base", "knowledge_coverage")}
        used |= {f"substitute {role}": what for role, what in made["substitutes"].items()}
        print_figures({**about, **result["metrics"], **cost, **used})
    return 0


def status(arguments: Namespace) -> int:
    found = mwpbench.sweep_status(arguments.folder)
    if arguments.json:
        print_json(asdict(found))
    else:
        print_figures(asdict(found) | {"failures": None})
        if found.failed:
            print(f"\n{_failures(found)}")
    return 0


def list_names(arguments: Namespace) -> int:
    from mwpbench.config.search import config_files
    from mwpbench.data.catalog import DATASETS

    names = {"datasets": list(DATASETS)}
    for group in "backbone", "method", "preset", "grid":
        names[f"{group}s"] = list(config_files(group))
    if arguments.json:
        print_json(names)
    else:
        print_figures({group: ", ".join(listed) for group, listed in names.items()})
    return 0


def _failures(found: "Status") -> str:
    entries = (f"  {f.id}\n    cause: {f.cause}\n    log:   {f.log}" for f in found.failures)
    return "\n".join([f"Failed runs: {found.failed}", *entries])
