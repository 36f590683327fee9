import numpy as np
import pandas as pd

from twk.analysis.profiles.cluster_texts import summarize_texts
from twk.analysis.profiles.selection import profile_selection
from twk.tables import Recipe, build_table, prepare

LABELS = np.arange(200) % 2
COMMON_WORDS = ["order", "shop", "today", "parcel", "website", "price", "staff", "week", "box", "colour", "size"]


def prepare_reviews(topic_words):
    rng = np.random.default_rng(0)
    reviews = [f"The {' '.join(rng.choice(COMMON_WORDS, 5))} {topic_words[label]}" for label in LABELS]
    frame = pd.DataFrame({"noise": rng.random(200), "x": LABELS * 10 + np.arange(200) % 3, "review": reviews})
    return prepare(build_table(frame), Recipe(("noise", "x")))


def test_distinctive_words_and_typical_texts_belong_to_their_cluster():
    first, second = summarize_texts(prepare_reviews(["refund", "excellent"]), LABELS, 2)
    assert (first.column, first.words, second.words) == ("review", ("refund",), ("excellent",))
    assert len(first.typical_texts) == 3 and all("refund" in text for text in first.typical_texts)


def test_independent_text_has_no_distinctive_words():
    assert [texts.words for texts in summarize_texts(prepare_reviews(["", ""]), LABELS, 2)] == [(), ()]


def test_names_are_not_free_text():
    frame = pd.DataFrame({"x": np.sqrt(np.arange(200)), "name": [f"Ann Smith{index}" for index in range(200)]})
    assert summarize_texts(prepare(build_table(frame), Recipe(("x",))), LABELS, 2) == []


def test_selection_is_profiled_against_the_rest():
    prepared = prepare_reviews(["", ""])
    assert profile_selection(prepared, np.flatnonzero(LABELS)).iloc[0].tolist() == ["x", "11", "1"]
    assert profile_selection(prepared, np.arange(200)).empty
