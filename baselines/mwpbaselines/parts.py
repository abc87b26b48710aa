"""What a backbone or a method of your own is built from. These names stay stable."""

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.heads.goal import GoalHead
from mwpbaselines.backbones.interface import Enhancer, Forced, Head, Memory, State, Step
from mwpbaselines.batch import Batch, ProblemTable
from mwpbaselines.methods.base import Method
from mwpbaselines.methods.labelled import Labelled
from mwpbaselines.methods.ori import Ori
from mwpbaselines.settings import ModelSettings
from mwpbaselines.solver import NeuralSolver
from mwpbaselines.symbols import Symbols
from mwpbaselines.targets import Targets
from mwpbaselines.vocabulary import Vocabulary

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
