"""Solvers for testing the harness. They come in as any user's would."""

import json
import os
import random
import signal
import time

import numpy as np

from mwpbench import Prediction, load_problems


class Scripted:
    """Right on a set share of the toy test set, and as slow or as broken as it is told to be."""

    def __init__(self, context):
        self.context = context

    def fit(self, train, validation):
        context = self.context
        started = time.time()
        print("a solver's chatter")
        context.log({"progress": 0.5, "pid": os.getpid(), "loss": np.float32("nan")})
        time.sleep(context.settings["method.seconds"])
        while os.path.exists(os.environ.get("HOLD_WHILE", "")):  # noqa: PTH110
            time.sleep(0.05)
        context.provenance["span"] = json.dumps([started, time.time()])
        context.provenance["gpu"] = f"{context.device}:{os.environ.get('CUDA_VISIBLE_DEVICES')}"
        if str(context.seed) == os.environ.get("RAISE_ON_SEED"):
            raise ValueError("this seed is unlucky")
        if str(context.seed) == os.environ.get("DIE_ON_SEED"):
            os.kill(os.getpid(), signal.SIGKILL)

    def predict(self, questions):
        gold = {p.question.id: p.answer for p in load_problems("toy")}
        skill, dice = self.context.settings["method.skill"], random.Random(self.context.seed)
        return [
            Prediction(answer=gold.get(q.id) if dice.random() < skill else None) for q in questions
        ]


class Spy:
    """Writes down all that it is shown."""

    def __init__(self, context):
        self.notes = context.folder / "seen.json"
        self.seen = {}

    def fit(self, train, validation):
        self.seen |= {"train": list(map(repr, train)), "validation": list(map(repr, validation))}

    def predict(self, questions):
        self.notes.write_text(json.dumps(self.seen | {"test": list(map(repr, questions))}))
        return [Prediction(expression="N0 + N1") for _ in questions]


class Short(Spy):
    def predict(self, questions):
        return super().predict(questions)[1:]
