"""Single runs, and what can be run. Imports wait until they are needed, so `--help` is instant."""

import logging
import sys
from argparse import Namespace
from contextlib import redirect_stdout

import mwpbench
from mwpbench.cli.output import print_figures, print_json
from mwpbench.config.overrides import parse_overrides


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


def list_names(arguments: Namespace) -> int:
    from mwpbench.config.search import config_files
    from mwpbench.data.catalog import DATASETS

    names = {"datasets": list(DATASETS)}
    for group in "backbone", "method", "preset", "grid", "cluster":
        names[f"{group}s"] = list(config_files(group))
    names["clusters"][:0] = "local", "slurm"
    if arguments.json:
        print_json(names)
    else:
        print_figures({group: ", ".join(listed) for group, listed in names.items()})
    return 0


def doctor(arguments: Namespace) -> int:
    findings = mwpbench.check_machine(arguments.cluster)
    if arguments.json:
        print_json(findings)
    else:
        for finding in findings:
            detail = finding["detail"].replace("\n", "\n" + " " * 18)
            print(f"{finding['verdict']:9}{finding['subject']:9}{detail}")
    return int(any(finding["verdict"] == "problem" for finding in findings))
