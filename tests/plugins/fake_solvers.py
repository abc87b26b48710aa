"""Solvers for testing the harness. They come in as any user's would."""

import json
import os
import random
import signal
import time
from functools import partial
from pathlib import Path

import numpy as np
import submitit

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
        skill, rng = self.context.settings["method.skill"], random.Random(self.context.seed)
        return [
            Prediction(answer=gold.get(q.id) if rng.random() < skill else None) for q in questions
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


class Peaked:
    """Answers more of the validation problems the nearer its rate is to 3, and fails at width 0."""

    def __init__(self, context):
        self.settings = context.settings

    def fit(self, train, validation):
        assert self.settings["method.width"], "it has no width"
        self.known = {example.question.id: example.answer for example in validation}

    def predict(self, questions):
        right = len(questions) / (1 + abs(self.settings["method.rate"] - 3))
        return [
            Prediction(answer=self.known.get(q.id) if at < right else None)
            for at, q in enumerate(questions)
        ]


class Stepping:
    """Counts through a shared stage and then its own steps. Its answers tell of every one.

    Files in the folder $FAULTS steer it: `hold` keeps it half-way, and `raise-1` or `die-1` end the
    run with that seed.
    """

    def __init__(self, context):
        self.context, self.faults = context, Path(os.environ["FAULTS"])

    def note(self, event):
        with (self.faults / "events").open("a") as file:
            seed, gpu = self.context.seed, os.environ.get("CUDA_VISIBLE_DEVICES")
            job, device = submitit.JobEnvironment().job_id, self.context.device
            about = {"seed": seed, "pid": os.getpid(), "job": job, "gpu": f"{device}:{gpu}"}
            file.write(json.dumps({"event": event, "time": time.time(), **about}) + "\n")

    def end_if_told(self, name):
        if (self.faults / f"raise-{name}").exists():
            raise ValueError("this seed is unlucky")
        if (self.faults / f"die-{name}").exists():
            os.kill(os.getpid(), signal.SIGKILL)

    def count(self, name):
        workspace = self.context.workspace
        done = workspace.resume() or b""
        self.note(f"{name} from {len(done)}")
        while len(done) < 6:
            workspace.checkpoint(partial(bytes, done))
            if name == "steps" and len(done) == 3 and (self.faults / "hold").exists():
                (self.faults / f"held-{os.getpid()}").touch()
                time.sleep(0.1)
            else:
                done += bytes([len(done) + self.context.seed])
        return done

    def fit(self, train, validation):
        self.done = self.context.workspace.stage("common", partial(self.count, "stage"))
        self.done += self.count("steps")
        self.end_if_told(self.context.seed)
        self.note("trained")

    def predict(self, questions):
        return [Prediction(answer=sum(self.done) + len(self.done))] * len(questions)


def common_stage(examples, context):
    """Stepping's stage as a task of its own. The file `raise-stage` or `die-stage` ends it."""
    solver = Stepping(context)
    seen = {"settings": context.settings, "example": repr(examples[0]), "pid": os.getpid()}
    (solver.faults / "seen.json").write_text(json.dumps(seen))
    while (solver.faults / "hold-stage").exists():
        context.workspace.checkpoint(bytes)
        time.sleep(0.1)
    solver.end_if_told("stage")
    return solver.count("stage")


class Filling(Spy):
    """Runs out of disk space, in the words of safetensors."""

    def fit(self, train, validation):
        raise RuntimeError(
            "Error while serializing: I/O error: No space left on device (os error 28)"
        )


class Forgetful:
    """Its checkpoints lack the sum of its steps, but for the last checkpoint."""

    def __init__(self, context):
        self.workspace, self.log = context.workspace, context.log

    def fit(self, train, validation):
        done, self.total = json.loads(self.workspace.resume() or "[0, 0]")
        for step in range(done + 1, 20):
            self.total += step
            self.workspace.checkpoint(json.dumps([step, self.total * (step == 19)]).encode)
        self.log({"loss": self.total})

    def predict(self, questions):
        return [Prediction(answer=self.total)] * len(questions)


class Uncompiled(Spy):
    def fit(self, train, validation):
        raise RuntimeError("Failed to find C compiler.")
