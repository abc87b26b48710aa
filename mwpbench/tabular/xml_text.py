"""XML as ASDiv has it: a `Problem` element a record, with its fields as children."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from mwpbench.errors import MwpbenchError
from mwpbench.tabular.rows import Record, by_canonical_name


def xml_records(path: Path, text: str) -> Iterator[Record]:
    if "<!ENTITY" in text:
        raise MwpbenchError(f"{path}: XML that defines entities is not read")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise MwpbenchError(f"{path}: not XML ({error})") from None
    for number, problem in enumerate(root.iter("Problem"), start=1):
        fields = problem.attrib | {child.tag: child.text or "" for child in problem}
        yield Record(path, f"problem {number}", by_canonical_name(fields))
