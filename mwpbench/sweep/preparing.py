"""What comes before the jobs, wherever they run."""

from pathlib import Path

from rich.console import Console

from mwpbench.data.parses import require_parser
from mwpbench.errors import MwpbenchError
from mwpbench.runs.spec import RunSpec
from mwpbench.sweep.status import is_done


def new_console(quiet: bool) -> Console:
    return Console(
        stderr=True, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True
    )


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and jobs < 1:
        raise MwpbenchError(f"jobs should be at least 1, not {jobs}")


def missing_runs(
    specs: list[RunSpec], out: Path, records: str | Path | None, console: Console
) -> list[RunSpec]:
    """Those that are not done, once the sweep has taken over what `records` has finished."""
    if records is not None:
        from mwpbench.records.collect import adopt

        adopt(Path(records), out, {spec.id for spec in specs if not is_done(out, spec.id)})
    missing = [spec for spec in specs if not is_done(out, spec.id)]
    console.print(f"Runs: {len(specs)}, of which {len(specs) - len(missing)} are done already.")
    return missing


def prepare_data(specs: list[RunSpec], console: Console) -> None:
    """After it, no job needs the internet. What is quick to refuse comes first."""
    parsing = any(spec.corpus.parsed for spec in specs)
    console.print("Preparing data." + " The first parse of a dataset can take minutes." * parsing)
    for dataset in dict.fromkeys(spec.corpus.dataset for spec in specs):
        for note in dataset.notes:
            console.print(note)
    for language in {spec.corpus.dataset.language for spec in specs if spec.corpus.parsed}:
        require_parser(language)
    for knowledge in {spec.knowledge for spec in specs if spec.knowledge}:
        knowledge.load()
    for corpus, part in dict.fromkeys((spec.corpus, part) for spec in specs for part in spec.parts):
        corpus.prepare(part)
