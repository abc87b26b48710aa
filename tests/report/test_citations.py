"""The page of papers and datasets to cite."""

from made_up import record

from mwpbench import write_report
from mwpbench.config.components import load_component
from mwpbench.config.discovery import config_files


def cited(out):
    rows = (write_report(out).folder / "citations.md").read_text("utf-8").splitlines()
    cells = [row.split("|") for row in rows if row.startswith("|")][2:]
    return {used.strip(): citation.split(" (")[0].strip() for _, used, citation, _ in cells}


def test_each_source_of_a_finished_run_is_listed_once(tmp_path):
    record(tmp_path, dataset="svamp", method=["ori", "leap", "leap-ek"], seed=0)
    record(tmp_path, dataset="math23k", backbone="hms", seed=0, done=False)
    assert cited(tmp_path) == {
        "MAWPS": "Koncel-Kedziorski, Roy, Amini, Kushman and Hajishirzi",
        "LeAp, LeAp-EK": "Liu, Huang, Zhai and Liu",
        "ASDiv-A": "Miao, Liang and Su",
        "SVAMP": "Patel, Bhattamishra and Goyal",
        "GTS": "Xie and Sun",
    }


def test_only_what_has_no_paper_lacks_a_citation():
    configs = [load_component(g, name) for g in ("backbone", "method") for name in config_files(g)]
    assert {config.name for config in configs if not config.citation} == {"ori", "enum", "llm"}
