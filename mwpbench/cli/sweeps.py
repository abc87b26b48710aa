"""The commands about sweeps."""

import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mwpbench
from mwpbench.cli.output import print_figures, print_json, print_report
from mwpbench.config.overrides import parse_cluster_options, parse_overrides
from mwpbench.errors import MwpbenchError

if TYPE_CHECKING:
    from mwpbench.api.report import Report
    from mwpbench.executors.status import Status

_RUNS_FAILED = 1


def sweep(arguments: Namespace) -> int:
    from mwpbench.executors.slurm.site import LOCAL, default_cluster

    options, others = parse_cluster_options(arguments.overrides)
    overrides, cluster = parse_overrides(others), arguments.cluster or default_cluster()
    if options and cluster == LOCAL:
        raise MwpbenchError(f"cluster.{next(iter(options))} is for SLURM: name it with --cluster")
    if arguments.dry_run:
        _dry_run(arguments, overrides, None if cluster == LOCAL else cluster, options)
        return 0
    where = {"out": arguments.out, "records": arguments.records, "jobs": arguments.jobs}
    if cluster == LOCAL:
        result = mwpbench.run_sweep(arguments.grid, overrides, **where)
        return _show(arguments, result.status, result.report, {"ran": result.ran})
    try:
        sent = mwpbench.submit_sweep(
            arguments.grid,
            overrides,
            cluster=cluster,
            options=options,
            wait=arguments.wait,
            **where,
        )
    except KeyboardInterrupt:
        print("\nJobs that are in the queue go on; `mwpbench cancel` stops them.", file=sys.stderr)
        raise
    return _show(arguments, sent.status, sent.report, {"ran": sent.submitted, "jobs": sent.jobs})


def status(arguments: Namespace) -> int:
    found = mwpbench.sweep_status(arguments.folder)
    if arguments.json:
        print_json(asdict(found))
    else:
        print_figures(asdict(found) | {"failures": None})
        if found.failed:
            print(f"\n{_failures(found)}")
    return 0


def cancel(arguments: Namespace) -> int:
    stopped = mwpbench.cancel_sweep(arguments.folder)
    if arguments.json:
        print_json({"cancelled": stopped})
    else:
        print(f"Runs cancelled: {stopped}. The sweep's own command takes them up again.")
    return 0


def _dry_run(
    arguments: Namespace, overrides: dict[str, Any], cluster: str | None, options: dict[str, Any]
) -> None:
    from mwpbench.api.sweep import listed
    from mwpbench.tasks.plan import plan
    from mwpbench.tasks.train import Train

    specs, jobs = plan(arguments.grid, overrides), None
    if cluster:
        from mwpbench.api.submit import preview

        jobs = preview([*map(Train, specs)], cluster, options, Path(arguments.out), arguments.jobs)
    if arguments.json:
        print_json(listed(specs))
    else:
        print(*(f"{spec.id}  {spec.variant}".strip() for spec in specs), sep="\n", flush=True)
        print(f"Runs: {len(specs)}.", file=sys.stderr)
    if jobs:  # unless it was asked for, standard output stays a plain list
        print(jobs, file=sys.stdout if arguments.cluster and not arguments.json else sys.stderr)


def _show(
    arguments: Namespace, found: "Status", report: "Report | None", counts: dict[str, Any]
) -> int:
    if arguments.json:
        print_json({**asdict(found), **counts, "report": Path(arguments.out) / "report"})
    elif report:
        print_report(report)
    if not report:
        return 0
    if found.failed:
        sys.stdout.flush()
        print(f"\n{_failures(found)}\nThe same command tries these again.", file=sys.stderr)
    if found.missing:
        print(f"\nRuns left undone: {found.missing}. The same command does them.", file=sys.stderr)
    return _RUNS_FAILED if found.failed or found.missing else 0


def _failures(found: "Status") -> str:
    entries = (f"  {f.id}\n    cause: {f.cause}\n    log:   {f.log}" for f in found.failures)
    return "\n".join([f"Failed runs: {found.failed}", *entries])
