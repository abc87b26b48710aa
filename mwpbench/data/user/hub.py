"""Datasets on the Hugging Face Hub."""

import re
from pathlib import Path

from mwpbench.data.arrow import without_progress_bars
from mwpbench.data.cache import cached
from mwpbench.data.sources import FetchError, cache_folder
from mwpbench.files import digest

HUB_ID = re.compile(
    r"(?:hf:)?(?P<repository>\w[\w.-]*/\w[\w.-]*)(?::(?P<config>[\w.-]+))?(?:@(?P<revision>[\w./-]+))?",
    re.ASCII,
)


def download(given: str) -> Path:
    """A saved `datasets` folder in the cache. It is fetched once, so runs never see it change."""
    parts = HUB_ID.fullmatch(given)
    assert parts
    repository, config, revision = parts.groups()
    folder = cache_folder() / "hub" / f"{repository.replace('/', '--')}-{digest(parts.groups())}"

    def save(target: Path) -> None:
        import datasets

        try:
            with without_progress_bars():
                datasets.load_dataset(repository, config, revision=revision).save_to_disk(
                    str(target)
                )
        except Exception as error:  # each of the Hub's libraries has errors of its own
            raise FetchError(
                f"{given} is no file here, and the Hugging Face Hub did not give it: {error}\n"
                "A Hub id is written owner/name, or in full owner/name:config@revision."
            ) from None

    return cached(folder, save, trust_unchecked=True)
