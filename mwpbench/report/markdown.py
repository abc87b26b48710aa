"""The report's Markdown pages."""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby

from tabulate import tabulate

from mwpbench.report.blocks import Block, Heading, Picture
from mwpbench.report.collect import Board
from mwpbench.report.files import MARK, Files
from mwpbench.report.knowledge.sections import board_sections
from mwpbench.report.tables import NOTHING, Table, board_tables, board_title, holes, substitutes

_HOW_TO_READ = """\
A rank is 1 plus the number of solvers that are significantly better; a shared rank does not show
that two are equal. Δ is the score less that of the solver under "Against". p-values are
Holm-adjusted within a table (\\* ≤ 0.05, \\*\\* ≤ 0.01, \\*\\*\\* ≤ 0.001); intervals are not
adjusted. Scores are from the last epoch unless a solver is marked `select=validation`.
[leaderboard.csv](leaderboard.csv) has every figure."""


def pages(boards: list[Board]) -> Files:
    """By file name: the index, a page for each dataset, and any knowledge analyses."""
    index = ["# Leaderboards"]
    written: Files = {}
    for dataset, group in groupby(boards, key=lambda board: board.about["dataset"]):
        own = list(group)
        stem, title = re.sub(r"[^\w-]", "_", dataset), own[0].about["titles"]["dataset"]
        name, page = f"{stem}.md", [f"# {escape(title)}"]
        for board in own:
            heading, headline = escape(board_title(board)), board.about["metric"]
            index += [f"## [{heading}]({name})", *_section(board, [headline])]
            page += [f"## {heading}", *_section(board, dict.fromkeys([headline, *board.metrics]))]
        analyses = {board_title(board): found for board in own if (found := board_sections(board))}
        if analyses:
            written |= blocks_page(f"{stem}-knowledge.md", f"{title}: knowledge", analyses)
            link = f"[Knowledge bases, and what LeAp learned]({stem}-knowledge.md)"
            index.append(link)
            page.append(link)
        written[name] = _page(page)
    return {"README.md": _page(index), **written}


def blocks_page(name: str, title: str, chapters: Mapping[str, list[Block]]) -> Files:
    """A page and its pictures. A chapter may have an empty title."""
    files: Files = {}
    parts = [MARK, f"# {escape(title)}"]
    for number, (chapter, blocks) in enumerate(chapters.items(), start=1):
        parts += [f"## {escape(chapter)}"] if chapter else []
        prefix = f"{name.removesuffix('.md')}-{number}-" if chapter else ""
        for block in blocks:
            if isinstance(block, Heading):
                parts.append(f"{'###' if chapter else '##'} {escape(block.text)}")
            elif isinstance(block, Picture):
                path = f"figures/{prefix}{block.name}.png"
                files[path] = block.draw()
                parts.append(f"![{escape(block.description)}]({path})")
            else:
                parts.append(escape(block) if isinstance(block, str) else _rows(block))
    return {name: "\n\n".join(parts) + "\n", **files}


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


def _rows(rows: list[dict[str, str]]) -> str:
    """Columns of figures are set to the right."""
    figures = re.compile(rf"[\d.,%]+|{NOTHING}")
    sides = ["right" if all(figures.fullmatch(r[c]) for r in rows) else "left" for c in rows[0]]
    escaped = [{column: escape(text) for column, text in row.items()} for row in rows]
    return tabulate(escaped, "keys", "pipe", disable_numparse=True, colalign=sides)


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
        "Parser": (str(p["parser"]) for p in made if "parser" in p),
    }
    for name, values in facts.items():
        if distinct := sorted(set(values)):
            sentences.append(f"{name}: {'; '.join(distinct)}.")
    return " ".join([*sentences, *substitutes(board)])
