"""The report's Markdown pages."""

import re
from collections.abc import Iterable
from itertools import groupby

from tabulate import tabulate

from mwpbench.report.collect import Board
from mwpbench.report.tables import Table, board_tables, board_title, holes

MARK = "<!-- Written by `mwpbench report`, which overwrites this file. -->"

_HOW_TO_READ = """\
A rank is 1 plus the number of solvers that are significantly better; a shared rank does not show
that two are equal. Δ is the score less that of the solver under "Against". p-values are
Holm-adjusted within a table (\\* ≤ 0.05, \\*\\* ≤ 0.01, \\*\\*\\* ≤ 0.001); intervals are not
adjusted. Scores are from the last epoch unless a solver is marked `select=validation`.
[leaderboard.csv](leaderboard.csv) has every figure."""


def pages(boards: list[Board]) -> dict[str, str]:
    """The text of each page, by file name: the index, and one page a dataset."""
    index = ["# Leaderboards"]
    written = {}
    for dataset, group in groupby(boards, key=lambda board: board.about["dataset"]):
        own = list(group)
        name = re.sub(r"[^\w-]", "_", dataset) + ".md"
        page = [f"# {escape(own[0].about['titles']['dataset'])}"]
        for board in own:
            heading, headline = escape(board_title(board)), board.about["metric"]
            index += [f"## [{heading}]({name})", *_section(board, [headline])]
            page += [f"## {heading}", *_section(board, dict.fromkeys([headline, *board.metrics]))]
        written[name] = _page(page)
    return {"README.md": _page(index), **written}


def escape(text: str) -> str:
    """Text that Markdown shows as it is, on one line."""
    return re.sub(r"([\\`*_\[\]<>|~&$#])", r"\\\1", " ".join(text.split()))


def _page(blocks: list[str]) -> str:
    return "\n\n".join([MARK, *blocks, "## How to read the tables", _HOW_TO_READ]) + "\n"


def _section(board: Board, metrics: Iterable[str]) -> list[str]:
    blocks = [escape(_method(board))]
    for metric in metrics:
        for table in board_tables(board, metric):
            blocks += [f"**{table.caption}**", _table(table), escape(" ".join(table.notes))]
    if unfinished := holes(board):
        blocks += ["**Unfinished**", "\n".join(f"- {escape(line)}" for line in unfinished)]
    return [block for block in blocks if block]


def _table(table: Table) -> str:
    rows = [{column: escape(text) for column, text in row.items()} for row in table.rows]
    for row in rows:
        if row["Rank"] == "1":
            row["Solver"], row["Score"] = f"**{row['Solver']}**", f"**{row['Score']}**"
    sides = ["left" if column in ("Solver", "Against") else "right" for column in rows[0]]
    return tabulate(rows, "keys", "pipe", disable_numparse=True, colalign=sides)


def _method(board: Board) -> str:
    """The protocol, the problems, and what the runs were made with."""
    sentences = [f"Protocol: {board.about['protocol']}."]
    if len(board.problems) == board.about["folds"]:
        count = sum(len(problems) for problems, _ in board.problems.values())
        groups = board.groups(board.problems)
        related = "" if groups is None else f", in {groups.max() + 1:,} groups of related ones"
        sentences.append(f"Scored on {count:,} problems{related}.")
    made = [result["provenance"] for cell in board.cells.values() for result in cell.results]
    facts = {
        "Hardware": (
            f"{p['cpu']} (threads: {p['threads']})" if p["device"] == "cpu" else p["device"]
            for p in made
        ),
        "Code": (
            f"mwpbench {p['mwpbench']}" + (f" ({p['commit']})" if p["commit"] else "") for p in made
        ),
        "Substitutes": (f"{role}: {what}" for p in made for role, what in p["substitutes"].items()),
    }
    for name, values in facts.items():
        if distinct := sorted(set(values)):
            sentences.append(f"{name}: {'; '.join(distinct)}.")
    return " ".join(sentences)
