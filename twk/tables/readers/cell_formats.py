"""The number formats of an .xlsx worksheet, which calamine does not expose."""

import posixpath
import re
import zipfile
from collections import Counter, defaultdict
from itertools import islice
from typing import IO
from xml.etree import ElementTree

_SAMPLED_CELL_COUNT = 5_000
_BUILT_IN_FORMATS = frozendict(
    {"5": "$#,##0", "6": "$#,##0", "7": "$#,##0.00", "8": "$#,##0.00", "9": "0%", "10": "0.00%", "46": "[h]:mm:ss"}
)


def read_column_formats(stream: IO[bytes], sheet_name: str, first_line: int) -> dict[int, str]:
    """Return the most common number format of each column's numbers from row `first_line` on, by column index.

    The result is empty for formats other than .xlsx.
    """
    if not zipfile.is_zipfile(stream):
        return {}
    archive = zipfile.ZipFile(stream)
    if not {"xl/styles.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(archive.namelist()):
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = dict(_BUILT_IN_FORMATS)
    codes |= {item.get("numFmtId", ""): item.get("formatCode", "") for item in styles.iterfind("{*}numFmts/*")}
    style_codes = {
        str(index): codes.get(style.get("numFmtId", ""), "")
        for index, style in enumerate(styles.iterfind("{*}cellXfs/*"))
    }
    counts = defaultdict[int, Counter[str]](Counter)
    with archive.open(_find_sheet_path(archive, sheet_name)) as sheet:
        cells = (element for _, element in ElementTree.iterparse(sheet) if element.tag.endswith("}c"))
        for cell in islice(cells, _SAMPLED_CELL_COUNT):
            reference = re.fullmatch(r"([A-Z]+)(\d+)", cell.get("r", ""))
            if reference and int(reference[2]) >= first_line and cell.get("t", "n") == "n" and len(cell):
                counts[parse_column_letters(reference[1].encode()) - 1][style_codes.get(cell.get("s", "0"), "")] += 1
    return {index: counter.most_common(1)[0][0] for index, counter in counts.items()}


def parse_column_letters(letters: bytes) -> int:
    """Convert a column reference such as AB to its 1-based number."""
    return sum((letter - ord("A") + 1) * 26**exponent for exponent, letter in enumerate(reversed(letters)))


def _find_sheet_path(archive: zipfile.ZipFile, sheet_name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    relationship_ids = {
        sheet.get("name"): value for sheet in sheets for key, value in sheet.items() if key.endswith("}id")
    }
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {relationship.get("Id"): relationship.get("Target", "") for relationship in relationships}
    return posixpath.normpath(posixpath.join("/xl", targets[relationship_ids[sheet_name]])).lstrip("/")
