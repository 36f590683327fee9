"""Classification of a record by weighted evidence. A record is data unless another kind reaches `_MIN_SCORE`."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import reduce

from twk.tables.detection.header_candidates import HeaderCandidates
from twk.tables.detection.header_evidence import HeaderEvidence
from twk.tables.detection.records import Record
from twk.tables.detection.row_evidence import Position, RowEvidence

_MIN_SCORE = 4
_MAX_EXCERPT_LENGTH = 40
_MAX_LISTED_RANGES = 200


class RowKind(StrEnum):
    """The purpose of a record. A member's value is its display text."""

    DATA = "data"
    TITLE = "a title"
    COLUMN_NAMES = "column names"
    HEADER = "a repeated header"
    OTHER_HEADER = "the header of another table"
    UNITS = "units or descriptions"
    COMMENT = "a comment"
    TOTAL = "a total"
    FOOTNOTE = "a footnote"


type _Weights = dict[Callable[..., bool], int]

_TEXT_LINE_WEIGHTS: _Weights = {
    RowEvidence.has_figures: -4,
    RowEvidence.is_mostly_empty: 1,
    RowEvidence.is_prose: 1,
    RowEvidence.has_irregular_length: 2,
    RowEvidence.has_text_in_numeric_column: 2,
}
_NOTE_WEIGHTS: _Weights = _TEXT_LINE_WEIGHTS | {
    RowEvidence.is_separated: 2,
    RowEvidence.is_sentence: 1,
    RowEvidence.has_note_symbol: 2,
    RowEvidence.has_note_keyword: 3,
    RowEvidence.is_key_value: 8,
}
_WEIGHTS: dict[RowKind, _Weights] = {
    RowKind.TITLE: _NOTE_WEIGHTS | {RowEvidence.is_comment: 2},
    RowKind.COLUMN_NAMES: {
        HeaderEvidence.is_first_full_text_row: 4,
        HeaderEvidence.is_text_above_data: 4,
        HeaderEvidence.is_below_metadata: 4,
        HeaderEvidence.is_numeric_header: 4,
    },
    RowKind.HEADER: {RowEvidence.is_repeated_header: 20},
    RowKind.OTHER_HEADER: {
        RowEvidence.is_shaped_like_header: 2,
        RowEvidence.is_section_start: 2,
    },
    RowKind.UNITS: {
        RowEvidence.has_any_number: -8,
        RowEvidence.has_text_in_numeric_column: 2,
        RowEvidence.has_unique_values: 1,
        RowEvidence.has_descriptions: 1,
        RowEvidence.has_questions: 3,
        RowEvidence.has_units: 2,
        RowEvidence.has_only_dashes: 4,
        RowEvidence.is_survey_subheader: 4,
    },
    RowKind.COMMENT: _TEXT_LINE_WEIGHTS | {RowEvidence.is_comment: 2, RowEvidence.has_no_comment_marker: -20},
    RowKind.TOTAL: {
        RowEvidence.has_summary_label: 2,
        RowEvidence.has_subtotal_label: 4,
        RowEvidence.is_confirmed_summary: 2,
        RowEvidence.has_column_sums: 4,
    },
    RowKind.FOOTNOTE: _NOTE_WEIGHTS | {RowEvidence.is_numbered_note: 6, RowEvidence.is_below_note_heading: 3},
}
"""The weight that each property of a record adds to the score of each kind."""

_HEADER_WEIGHTS: _Weights = {
    HeaderEvidence.is_numeric_header: 256,
    HeaderEvidence.has_enough_fields: 64,
    HeaderEvidence.is_unit_row: -32,
    HeaderEvidence.is_description_row: -4,
    HeaderEvidence.has_numeric_word: -2,
}
_HEADER_COMPARISON_WEIGHTS: _Weights = {
    HeaderEvidence.is_in_later_block: 128,
    HeaderEvidence.has_fewer_blanks: 16,
    HeaderEvidence.has_more_distinct_names: 8,
    HeaderEvidence.has_preferred_position: 1,
}
"""With `_HEADER_WEIGHTS`, these rank two records of column names. Each weight exceeds the sum of the smaller ones."""

_KINDS_BY_POSITION = {
    Position.BEFORE_HEADER_SELECTION: (RowKind.COLUMN_NAMES,),
    Position.TOP: (RowKind.TITLE,),
    Position.BELOW_HEADER: (RowKind.UNITS,),
    Position.BODY: (RowKind.HEADER, RowKind.COMMENT, RowKind.TOTAL, RowKind.OTHER_HEADER),
    Position.END: (RowKind.TOTAL, RowKind.FOOTNOTE),
}


def classify_row(evidence: RowEvidence | HeaderEvidence) -> RowKind:
    """Return the highest-scoring kind that can occur at the record's position, or `DATA` if its score is too low."""
    scores = {kind: _compute_score(_WEIGHTS[kind], evidence) for kind in _KINDS_BY_POSITION[evidence.position]}
    best_kind = max(scores, key=scores.__getitem__)
    return best_kind if scores[best_kind] >= _MIN_SCORE else RowKind.DATA


def select_header_row(candidates: HeaderCandidates) -> int | None:
    """Return the index of the highest-scoring record that is classified as column names, or None if there is none."""
    name_rows: list[HeaderEvidence] = []
    for row in range(len(candidates.records)):
        evidence = HeaderEvidence(candidates, row, [earlier.row for earlier in name_rows])
        if classify_row(evidence) is RowKind.COLUMN_NAMES:
            name_rows.append(evidence)
    return reduce(_select_better_header, name_rows).row if name_rows else None


def _select_better_header(first: HeaderEvidence, second: HeaderEvidence) -> HeaderEvidence:
    first_score, second_score = (
        _compute_score(_HEADER_WEIGHTS, evidence) + _compute_score(_HEADER_COMPARISON_WEIGHTS, evidence, other)
        for evidence, other in ((first, second), (second, first))
    )
    return first if first_score > second_score else second


def _compute_score(weights: _Weights, *evidence: RowEvidence | HeaderEvidence) -> int:
    return sum(weight for applies, weight in weights.items() if applies(*evidence))


def describe_skipped_records(location: str, records: Sequence[Record]) -> tuple[str, ...]:
    """Return one note that starts with `location` and lists the lines of `records`, or none if there are none."""
    if not records:
        return ()
    line_ranges: list[list[int]] = []
    for line_number, _ in records:
        if line_ranges and line_ranges[-1][1] + 1 == line_number:
            line_ranges[-1][1] = line_number
        else:
            line_ranges.append([line_number, line_number])
    labels = [f"{first}" if first == last else f"{first} to {last}" for first, last in line_ranges]
    numbers = ", ".join(labels[:_MAX_LISTED_RANGES])
    if omitted_ranges := line_ranges[_MAX_LISTED_RANGES:]:
        omitted_count = sum(last - first + 1 for first, last in omitted_ranges)
        numbers += f" and {omitted_count:,} more up to line {records[-1].line_number}"
    subject = f"line {numbers} was" if len(records) == 1 else f"lines {numbers} were"
    text = " ".join(" ".join(records[0].fields).split())
    ellipsis = "…" if len(text) > _MAX_EXCERPT_LENGTH or len(records) > 1 else ""
    return (f"{location}, {subject} skipped: “{text[:_MAX_EXCERPT_LENGTH]}{ellipsis}”.",)
