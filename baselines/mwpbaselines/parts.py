"""The public classes that a plug-in backbone or method is built from. They stay stable."""

from mwpbaselines.backbones import Backbone, Enhancer, Head, Memory
from mwpbaselines.backbones.heads.goal import GoalHead
from mwpbaselines.backbones.interface import Forced, State, Step
from mwpbaselines.inputs import Batch, ProblemTable, Symbols, Targets, Vocabulary
from mwpbaselines.methods.ori import Ori
from mwpbaselines.settings.neural import ModelSettings
from mwpbaselines.solver import NeuralSolver
from mwpbaselines.training.labelled import Labelled
from mwpbaselines.training.method import Method

__all__ = [
    "Backbone",
    "Batch",
    "Enhancer",
    "Forced",
    "GoalHead",
    "Head",
    "Labelled",
    "Memory",
    "Method",
    "ModelSettings",
    "NeuralSolver",
    "Ori",
    "ProblemTable",
    "State",
    "Step",
    "Symbols",
    "Targets",
    "Vocabulary",
]
