"""The distinctive words and typical texts of each cluster, for a table with free text."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
lazy from scipy.stats import hypergeom
lazy from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from twk.kernels.arrays import Ints
from twk.stages.rows.stratified_sampling import sample_stratified_indices
from twk.tables import PreparedData, Role
from twk.tables.schema.values import as_text

_SAMPLE_SIZE = 5_000
_MIN_MEAN_WORD_COUNT = 4
"""A column of shorter texts holds names and not prose."""
_MAX_TEXT_LENGTH = 2_000
_MAX_VOCABULARY_SIZE = 5_000
_WORD_PATTERN = r"\b[^\W\d_]{2,}\b"
_MIN_TEXTS_PER_WORD = 3
_MIN_FREQUENCY_RATIO = 2
_FALSE_POSITIVE_RATE = 0.05
"""For one cluster, over the whole vocabulary."""
_WORD_COUNT = 6
_TEXT_COUNT = 3


@dataclass(frozen=True)
class ClusterTexts:
    """What one cluster's rows say in a text column.

    Attributes
    ----------
    column : str
    words : tuple of str
        Words in significantly more of its texts than of the others, the most significant first.
    typical_texts : tuple of str
        The distinct texts nearest to the cluster's mean TF-IDF vector.
    """

    column: str
    words: tuple[str, ...]
    typical_texts: tuple[str, ...]


def summarize_texts(prepared: PreparedData, labels: Ints, n_clusters: int) -> list[ClusterTexts]:
    """Summarize the free-text column with the most words, on a sample.

    Parameters
    ----------
    prepared : PreparedData
    labels : ndarray of shape (n_samples,)
    n_clusters : int

    Returns
    -------
    list of ClusterTexts
        One for each cluster, or none if the table has no free text.
    """
    indices = sample_stratified_indices(labels, _SAMPLE_SIZE)
    column, texts = _select_text_column(prepared, prepared.rows[indices])
    if not column:
        return []
    vectorizer = CountVectorizer(
        token_pattern=_WORD_PATTERN, stop_words="english", binary=True, max_features=_MAX_VOCABULARY_SIZE
    )
    try:
        occurrences = csr_array(vectorizer.fit_transform(texts))
    except ValueError:  # No text has a word.
        return []
    vocabulary = vectorizer.get_feature_names_out()
    vectors = csr_array(TfidfTransformer().fit_transform(occurrences))
    has_words = occurrences.sum(axis=1) > 0
    total_counts = occurrences.sum(axis=0)

    summaries = []
    for cluster in range(n_clusters):
        members = np.flatnonzero(has_words & (labels[indices] == cluster))
        word_indices = _rank_words(occurrences[members].sum(axis=0), len(members), total_counts, has_words.sum())
        similarities = vectors[members] @ vectors[members].sum(axis=0)
        typical_texts = dict.fromkeys(texts[index] for index in members[np.argsort(-similarities, kind="stable")])
        summaries.append(ClusterTexts(column, tuple(vocabulary[word_indices]), tuple(typical_texts)[:_TEXT_COUNT]))
    return summaries


def _select_text_column(prepared: PreparedData, rows: Ints) -> tuple[str, list[str]]:
    """Return the name and the texts of `rows`, or an empty name if no column holds free text."""
    selected: tuple[str, list[str]] = ("", [])
    max_word_count = 0
    for column in prepared.table.columns:
        if column.is_numeric or column.vector_size or column.role not in (Role.TEXT, Role.ID):
            continue
        values = as_text(prepared.table.data[column.name].take(rows)).to_pylist()
        texts = [(value or "")[:_MAX_TEXT_LENGTH] for value in values]
        word_count = sum(len(text.split()) for text in texts)
        if word_count > max_word_count and word_count >= _MIN_MEAN_WORD_COUNT * sum(map(bool, texts)):
            selected = column.name, texts
            max_word_count = word_count
    return selected


def _rank_words(counts: Ints, text_count: int, total_counts: Ints, total_text_count: int) -> Ints:
    """Rank the over-represented words by Fisher's exact test, with the Bonferroni correction."""
    other_frequencies = (total_counts - counts) / max(total_text_count - text_count, 1)
    is_frequent = (counts >= _MIN_TEXTS_PER_WORD) & (counts >= _MIN_FREQUENCY_RATIO * other_frequencies * text_count)
    candidates = np.flatnonzero(is_frequent)
    p_values = hypergeom.sf(counts[candidates] - 1, total_text_count, total_counts[candidates], text_count)
    order = np.lexsort((-counts[candidates], p_values))
    threshold = _FALSE_POSITIVE_RATE / max(int((total_counts >= _MIN_TEXTS_PER_WORD).sum()), 1)
    return candidates[order[p_values[order] < threshold]][:_WORD_COUNT]
