"""Detection of the summary rows and footnotes at the end of a file."""

from collections.abc import Sequence

from twk.tables.detection.header import Header
from twk.tables.detection.records import Record
from twk.tables.detection.row_classifier import RowKind, classify_row, describe_skipped_records
from twk.tables.detection.row_evidence import Position, RowEvidence

_MAX_FOOTER_RECORDS = 100


def find_footer_start(
    records: Sequence[Record], header: Header, estimated_row_count: int
) -> tuple[int, tuple[str, ...]]:
    """Locate the trailing summary rows and footnotes.

    Parameters
    ----------
    records : sequence of Record
        The last records of the file.
    header : Header
        The file's header.
    estimated_row_count : int
        The number of rows in the file, or 0 if `records` has all of them.

    Returns
    -------
    footer_start : int
        Index of the first footer record, or ``len(records)`` if there is no footer.
    notes : tuple of str
        A sentence for users on the footer, if there is one.
    """
    record_indices = [index for index, record in enumerate(records) if record.has_content]
    content = [records[index] for index in record_indices]
    footer_start = len(content)
    for row in range(len(content) - 1, max(0, len(content) - _MAX_FOOTER_RECORDS), -1):
        evidence = RowEvidence(
            content[row], Position.END, header.headings, header.numeric_columns, content[:row], (), estimated_row_count
        )
        if classify_row(evidence) is RowKind.DATA:
            break
        footer_start = row
    if footer_start == len(content):
        return len(records), ()
    return record_indices[footer_start], describe_skipped_records("Below the table", content[footer_start:])
