"""The commands about finished runs."""

import json
import sys
from argparse import Namespace
from typing import Any

import mwpbench
from mwpbench.cli.output import print_figures, print_json, print_report, show
from mwpbench.files import digest

_CHECK_FAILED = 1


def report(arguments: Namespace) -> int:
    written = mwpbench.write_report(
        *arguments.folders, out=arguments.out, test=arguments.test, pdf=arguments.pdf
    )
    if arguments.json:
        print_json(json.loads(written.leaderboard.to_json(orient="records", double_precision=15)))
    else:
        print_report(written)
    return 0


def table(arguments: Namespace) -> int:
    options = {
        name: getattr(arguments, name) for name in ("format", "kind", "preset", "metric", "test")
    }
    for name in "cells", "datasets":
        options[name] = [*filter(None, map(str.strip, getattr(arguments, name).split(",")))]
    sys.stdout.buffer.write(mwpbench.make_table(*arguments.folders, **options).encode())
    return 0


def errors(arguments: Namespace) -> int:
    options = "against", "seed", "dataset", "preset", "split", "columns", "encoding"
    found = mwpbench.analyse_errors(
        arguments.cell, **{name: getattr(arguments, name) for name in options}
    )
    rows = found.right_by_chance if arguments.by_chance else found.misses
    counts = {"problems": found.problems, "missed": len(found.misses)}
    counts |= {f"  {kind}": number for kind, number in found.kinds.items()}
    counts["right by a wrong equation"] = len(found.right_by_chance)
    if arguments.against and not arguments.by_chance:
        changes = {"fixed": found.fixed, "broken": found.broken}
        counts |= {
            f"{name} against {arguments.against}": len(part) for name, part in changes.items()
        }
        rows = [row | {"change": name} for name, part in changes.items() for row in part]
    if arguments.json:
        print_json(rows)
        return 0
    show(f"{found.title}\n")
    print_figures(counts)
    sample = sorted(rows, key=lambda row: digest(row["id"]))[: max(0, arguments.limit)]
    if sample:
        show(f"\nA random sample of {len(sample)}, of {len(rows):,}:")
    for row in sample:
        change = f"{row['change']}, " if "change" in row else ""
        whose = f" (by {arguments.against})" * (row.get("change") == "fixed")
        show(f"\n{row['id']} ({change}{row['kind']}): {row['text']}")
        show(f"  gold:      {_result(row['equation'], row['answer'])}")
        show(f"  predicted: {_result(row['predicted'], row['predicted_answer'])}{whose}")
    return 0


def _result(written: object, value: float | None) -> str:
    parts = [" ".join(written.split())[:200]] if isinstance(written, str) else []
    return " = ".join([*parts, "no value" if value is None else f"{value:.10g}"])


def compare(arguments: Namespace) -> int:
    options = (
        "dataset",
        "preset",
        "split",
        "fold",
        "metric",
        "test",
        "columns",
        "encoding",
        "partial",
    )
    found = mwpbench.compare(
        arguments.first, arguments.second, **{name: getattr(arguments, name) for name in options}
    )
    if arguments.json:
        print_json(found)
        return 0
    from mwpbench.api.compare import NO_TEST
    from mwpbench.report.blocks import shown_difference

    first, second = found["first"], found["second"]
    for letter, side in ("A", first), ("B", second):
        missing = [f"missing predictions: {side['missing']:,}"] * bool(side["missing"])
        remarks = "; ".join([f"seeds: {side['seeds']}", *missing, *side["caveats"]])
        show(f"{letter}  {side['value']:.1%}  {side['title']} ({remarks})")
    show()
    figures = {name: found[name] for name in ("metric", "problems", "groups", "test")}
    figures["delta"] = f"{shown_difference(first['value'], second['value'])} points"
    if found["test"] != NO_TEST:
        figures["ci"] = " to ".join(f"{100 * end:+.1f}" for end in found["ci"])
        figures |= {p: f"{found[p]:.3g}" for p in ("p", "p_nadeau_bengio") if found[p] is not None}
        if found["detectable"]:
            figures["detectable"] = f"{100 * found['detectable']:.1f} points, 80% of the time"
    print_figures(figures)
    show(f"\n{found['note']}")
    return 0


def knowledge(arguments: Namespace) -> int:
    found = mwpbench.analyse_knowledge(
        arguments.run, out=arguments.out, neighbours=arguments.neighbours
    )
    if arguments.json:
        print_json(found.summary)
    else:
        show(f"{found.text}\n\nWith figures and CSV files: {found.folder / 'README.md'}")
    return 0


def check(arguments: Namespace) -> int:
    if (arguments.against is None) == (arguments.save is None):
        arguments.parser.error("give one of --against and --save")
    if arguments.save is not None:
        mwpbench.save_reference(arguments.folder, arguments.save)
        (print_json if arguments.json else print_figures)({"saved": arguments.save})
        return 0
    found = mwpbench.check(arguments.folder, arguments.against)
    if arguments.json:
        print_json(found)
    else:
        show(*map(_verdict, found["cells"]), sep="\n")
        show(f"\nThe check {_outcome(found)}.")
    return 0 if found["passed"] else _CHECK_FAILED


def _outcome(found: dict[str, Any]) -> str:
    if found["passed"]:
        return "passed"
    verdicts = {cell["verdict"] for cell in found["cells"]}
    return "is undecided" if verdicts <= {"passed", "undecided"} else "failed"


def _verdict(cell: dict[str, Any]) -> str:
    details = []
    if cell["value"] is not None:
        details.append(f"{cell['value']:.1%} against {cell['reference']:.1%}")
    if cell["test"]:
        details.append(f"p (Holm) {cell['p_adjusted']:.3f} by {cell['test']}")
    if cell["detectable"]:
        details.append(f"detectable {100 * cell['detectable']:.1f} points")
    if cell["cause"]:
        details.append(cell["cause"])
    return f"{cell['verdict']:9} {cell['cell']} [{cell['table']}]: {', '.join(details)}"
