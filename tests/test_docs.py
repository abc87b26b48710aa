"""The docs' examples run, and the docs keep up with the settings."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import mwpbench
from mwpbench import plan_sweep
from mwpbench.config.discovery import config_files
from mwpbench.tasks.plan import plan

ROOT = Path(__file__).parent.parent


def examples(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.slow
def test_the_python_examples(tmp_path):
    code = "\n".join(examples("python.md", "python"))
    assert "answer_accuracy" in subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, text=True
    )


def test_the_data_example(tmp_path):
    (tmp_path / "shop.csv").write_text(examples("own-data.md", "csv")[0])
    problems = mwpbench.load_problems(tmp_path / "shop.csv", "all")
    assert sorted(p.equation.evaluate(p.question.numbers) for p in problems) == [5, 6]


def test_every_public_function_is_described():
    pages = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    functions = [name for name in mwpbench.__all__ if name.islower() and name[0] != "_"]
    assert [name for name in functions if not re.search(rf"[`.]{name}[`(]", pages)] == []


def test_the_grid_example(tmp_path):
    (tmp_path / "grid.yaml").write_text(examples("configuration.md", "yaml")[0])
    assert len(plan_sweep(tmp_path / "grid.yaml")) == 42


def test_every_setting_is_described():
    """On the page, or by a comment beside or above its default in a config that the page links."""
    page = (ROOT / "docs" / "configuration.md").read_text("utf-8")
    served = {"method.model": "m", "method.url": "http://localhost/v1"}
    for spec in plan("smoke", served):
        names = {spec.cell.backbone.name, spec.cell.method.name, "answers", "online"}
        links = re.findall(r"\]\((\S+?([\w-]+)\.yaml)\)", page)
        text = "".join((ROOT / "docs" / to).read_text("utf-8") for to, of in links if of in names)
        commented = re.findall(r"^    (\w+): .*  # ", text, re.M)
        commented += re.findall(r"^    # .*\n    (\w+):", text, re.M)
        missing = [key for key in spec.settings if key.rpartition(".")[2] not in commented]
        assert [key for key in missing if f"`{key}`" not in page] == []


def slug(heading):
    return re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))


def test_links_lead_somewhere():
    for page in ROOT / "README.md", *ROOT.glob("docs/*.md"):
        for target, anchor in re.findall(
            r"\]\(([\w/.-]+)#?([\w-]*)\)", page.read_text(encoding="utf-8")
        ):
            text = (page.parent / target).read_text(encoding="utf-8", errors="replace")
            headings = re.findall(r"^#+ (.+)", text, re.M)
            assert not anchor or anchor in map(slug, headings), page


def test_the_grids_sizes():
    page = (ROOT / "docs" / "configuration.md").read_text(encoding="utf-8")
    for grid in config_files("grid"):
        assert f"| `{grid}` | {len(plan_sweep(grid))} |" in page
