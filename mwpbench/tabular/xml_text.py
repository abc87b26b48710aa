"""XML as ASDiv has it: a `Problem` element a row, with its fields as children."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from mwpbench.errors import MwpbenchError
from mwpbench.tabular.rows import Row, by_canonical_name


def xml_rows(path: Path, text: str) -> Iterator[Row]:
    if "<!ENTITY" in text:
        raise MwpbenchError(f"{path}: XML that defines entities is not read")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise MwpbenchError(f"{path}: not XML ({error})") from None
    for number, problem in enumerate(root.iter("Problem"), start=1):
        fields = problem.attrib | {child.tag: child.text or "" for child in problem}
        yield Row(path, f"problem {number}", by_canonical_name(fields))
