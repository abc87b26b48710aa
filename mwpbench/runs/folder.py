"""A run's folder. All that is known about a run is read from here."""

import json
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mwpbench.errors import MwpbenchError
from mwpbench.files import digest, json_line, json_text, write_once, write_text
from mwpbench.runs.format import CONFIG, FORMAT, RESULT, checked, damaged, read_checked

if TYPE_CHECKING:
    from mwpbench.runs.spec import RunSpec

RECORDS = "records"


@dataclass(frozen=True)
class StageFolder:
    path: Path

    @classmethod
    def of(cls, out: Path, stage_id: str) -> "StageFolder":
        return cls(out / "stages" / stage_id)

    @property
    def result(self) -> Path:
        return self.path / "result.bin"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.bin"

    @property
    def lock(self) -> Path:
        return self.path / ".lock"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def of(cls, out: Path, run_id: str) -> "RunFolder":
        return cls(out / "runs" / run_id)

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def history(self) -> Path:
        return self.path / "history.jsonl"

    @property
    def predictions(self) -> Path:
        return self.path / "predictions.jsonl"

    @property
    def result(self) -> Path:
        return self.path / "result.json"

    @property
    def problems(self) -> Path:
        return self.path / "problems.json"

    @property
    def knowledge(self) -> Path:
        return self.path / "knowledge.json"

    @property
    def search(self) -> Path:
        return self.path / "search.json"

    @property
    def labels(self) -> Path:
        return self.path / "labels.json"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.bin"

    @property
    def failure(self) -> Path:
        return self.path / "failure.txt"

    @property
    def log(self) -> Path:
        return self.path / "log.txt"

    @property
    def lock(self) -> Path:
        return self.path / ".lock"

    @property
    def done(self) -> bool:
        return self.result.exists()

    @property
    def is_run(self) -> bool:
        """Whether a run was planned here, finished or not."""
        return self.done or self.config.exists()

    def write_config(self, spec: "RunSpec") -> None:
        import yaml

        document = {"format": FORMAT, "run": spec.describe(), "settings": dict(spec.settings)}
        write_text(self.config, yaml.safe_dump(document, sort_keys=False, allow_unicode=True))

    def plan(self, spec: "RunSpec") -> None:
        """The run is to be tried, for the first time or again."""
        if not self.config.exists():
            self.write_config(spec)
        self.failure.unlink(missing_ok=True)

    def read_config(self) -> dict[str, Any]:
        import yaml

        try:
            return checked(self.config, yaml.safe_load(self.config.read_bytes()), CONFIG)
        except (RecursionError, yaml.YAMLError):
            raise damaged(self.config, "it is not YAML") from None

    def private_stage(self, name: str) -> StageFolder:
        return StageFolder.of(self.path, digest(name))

    def drop_working_state(self) -> None:
        self.checkpoint.unlink(missing_ok=True)
        shutil.rmtree(self.private_stage("").path.parent, ignore_errors=True)

    def read_history(self) -> list[dict[str, Any]]:
        """The lines that can be read. No score depends on them."""
        lines = self.history.read_bytes().splitlines() if self.history.exists() else []
        return [row for row in _parsed_lines(lines) if isinstance(row, dict)]

    def write_problems(self, facts: Mapping[str, list[Any]]) -> None:
        write_text(self.problems, json_line({"format": FORMAT, "facts": facts}))

    def write_search(self, measured: Mapping[str, Any]) -> None:
        write_text(self.search, json_line({"format": FORMAT, **measured}))

    def write_labels(self, labels: list[dict[str, Any]]) -> None:
        write_text(self.labels, json_line({"format": FORMAT, "labels": labels}))

    def progress(self) -> float:
        """How far a running run has come, by its own account."""
        try:
            last = self.history.read_bytes().splitlines()[-1]
            return min(1.0, max(0.0, float(json.loads(last)["progress"])))
        except (IndexError, KeyError, OSError, TypeError, ValueError):
            return 0.0

    def write_failure(self, cause: str) -> None:
        write_text(self.failure, cause + "\n")

    def read_failure(self) -> str | None:
        try:
            return self.failure.read_text(encoding="utf-8", errors="replace").strip()
        except FileNotFoundError:
            return None

    def publish(self, predictions: Iterable[Mapping[str, Any]], result: Mapping[str, Any]) -> None:
        """Mark the run done. Where locks do not hold and it ran twice, the first result stands."""
        if not self.done:
            write_text(self.predictions, "".join(map(json_line, predictions)), durable=True)
            write_once(self.result, json_text({"format": FORMAT, **result}))

    def read_result(self) -> dict[str, Any]:
        return read_checked(self.result, RESULT)

    def read_predictions(self) -> list[dict[str, Any]]:
        if not self.predictions.is_file():
            raise damaged(self.predictions, "it is missing")
        rows = _parsed_lines(self.predictions.read_bytes().splitlines())
        for number, row in enumerate(rows, start=1):
            if not (isinstance(row, dict) and "id" in row and isinstance(row.get("correct"), bool)):
                raise damaged(self.predictions, f"line {number} is not a prediction")
        return rows


def run_folders(out: Path) -> list[RunFolder]:
    """Every run that was planned in a sweep's folder, finished or not."""
    if not (out / "runs").is_dir():
        if (out / RECORDS).is_dir():
            return []
        cause = f"it has no runs/ or {RECORDS}/ folder" if out.exists() else "it does not exist"
        raise MwpbenchError(f"{out} is not a sweep's folder: {cause}")
    folders = (RunFolder(path) for path in sorted((out / "runs").iterdir()) if path.is_dir())
    return [folder for folder in folders if folder.is_run]


def compact_files(out: Path) -> list[Path]:
    """The runs' compact records in a sweep's or a report's folder."""
    return sorted((out / RECORDS).glob("[!.]*.json"))


def is_finished_record(path: Path) -> bool:
    """Whether there is a compact record there, and of more than a plan."""
    return path.is_file() and b'"outcomes"' in path.read_bytes()


def _parsed_lines(lines: list[bytes]) -> list[Any]:
    """Parsing them as one array takes a third of the time."""
    together = _parsed(b"[%b]" % b",".join(lines))
    return together if together and len(together) == len(lines) else [*map(_parsed, lines)]


def _parsed(text: bytes) -> Any:
    try:
        return json.loads(text)
    except (RecursionError, ValueError):
        return None
