"""The public names that a plug-in's section of the report is built from. They stay stable.

A section is a function from a Board, and a prefix for its pictures' names, to blocks.
"""

from mwpbench.frames import csv_text
from mwpbench.report.blocks import NOTHING, Block, Heading, Picture, Table, Text, headed, percent
from mwpbench.report.extensions import RunAnalysis
from mwpbench.report.plotting import panels, shared_legend
from mwpbench.results.baselines import baseline_of
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.record import Record
from mwpbench.results.standings import Standing, measure
from mwpbench.settings import as_overrides

__all__ = [
    "NOTHING",
    "Block",
    "Board",
    "CellRuns",
    "Heading",
    "Picture",
    "Record",
    "RunAnalysis",
    "Standing",
    "Table",
    "Text",
    "as_overrides",
    "baseline_of",
    "csv_text",
    "headed",
    "measure",
    "panels",
    "percent",
    "shared_legend",
]
