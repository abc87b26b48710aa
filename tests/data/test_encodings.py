"""Text is UTF-8, unless a byte-order mark or `--encoding` says otherwise. Nothing is guessed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwpbench import MwpbenchError, load_problems, plan_sweep, score_file
from mwpbench.tabular.user_file import read_data_text

TEXTS = {
    "cp1252": "Renée’s ½ of 8 pears",
    "gb18030": "有8个梨，吃了4个",
    "big5": "有8個梨，吃了4個",
    "cp1251": "У Ани 8 груш и 4 сливы",
    "shift_jis": "なしが8こ、みかんが4こ",
    "utf-16-le": "Renée has 8 pears",
}


def saved(tmp_path, text, encoding):
    path = tmp_path / f"{encoding}.csv"
    path.write_bytes(f"id,text,answer\n1,Add 1 and 3.,4\n2,{text},4\n".encode(encoding))
    return path


@pytest.mark.parametrize("encoding", TEXTS)
def test_another_encoding_is_refused_until_it_is_named(tmp_path, cli, encoding):
    path = saved(tmp_path, TEXTS[encoding], encoding)
    status, printed, message = cli("data", "export", path)
    assert status == 2 and not printed
    assert f"{path.name}, line 3" in message and "--encoding" in message

    clean = saved(tmp_path, TEXTS[encoding], "utf-8")
    assert load_problems(path, "all", encoding=encoding) == load_problems(clean, "all")
    (run,) = plan_sweep(None, {"dataset": path, "dataset.encoding": encoding, "method": "enum"})
    assert run["id"] == plan_sweep(None, {"dataset": clean, "method": "enum"})[0]["id"]


def test_a_file_in_two_encodings_is_refused_at_the_line_where_they_change(tmp_path):
    path = tmp_path / "joined.csv"
    path.write_bytes("text,answer\nAdd ½ and 2.,2.5\n".encode() + "Al’s 3,3\n".encode("cp1252"))
    with pytest.raises(MwpbenchError, match=r"joined.csv, line 3: not utf-8 text.*--encoding"):
        load_problems(path, "all")


def test_the_encoding_serves_the_predictions_too(tmp_path):
    dataset = saved(tmp_path, TEXTS["cp1252"], "cp1252")
    replies = tmp_path / "replies.csv"
    replies.write_bytes("id,response\n1,It’s 4.\n2,It’s 5.\n".encode("cp1252"))
    assert score_file(replies, dataset, encoding="windows-1252")["answer_accuracy"] == 0.5
    replies.write_bytes("id,response\n1,−4\n".encode())
    with pytest.raises(MwpbenchError, match=r"replies.csv: it is UTF-8 text"):
        score_file(replies, dataset, encoding="windows-1252")


@pytest.mark.parametrize("name", ["latin-99", "base64", ""])
def test_an_unknown_encoding(tmp_path, name):
    with pytest.raises(MwpbenchError, match="unknown encoding"):
        load_problems(saved(tmp_path, "8", "utf-8"), encoding=name)


@given(
    st.text(st.characters(categories=["L", "N", "P", "S", "Zs"])),
    st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"]),
    st.sampled_from([None, "cp1252", "gb18030"]),
)
def test_a_byte_order_mark_decides(tmp_path_factory, text, encoding, named):
    path = tmp_path_factory.getbasetemp() / "marked.txt"
    path.write_bytes(f"\ufeff{text}".encode(encoding))
    assert read_data_text(path, named) == text
