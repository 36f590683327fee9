import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from twk.cli import main


@pytest.fixture
def data_directory(tmp_path):
    X, true_labels = make_blobs(40, centers=[[0, 0], [0, 30], [30, 0], [30, 30]], random_state=0)
    pd.DataFrame(X, columns=["x", "y"]).assign(label=true_labels).to_csv(tmp_path / "400-4k2.csv", index=False)
    (tmp_path / "notes.txt").write_text("Not a set.")
    return tmp_path


def test_paper_runs_bundled_and_user_datasets(data_directory, capsys):
    assert main(["paper", "--data", str(data_directory), "-o", str(data_directory / "table.csv")]) == 0
    table = pd.read_csv(data_directory / "table.csv", index_col=["dataset", "algorithm"])
    assert len(table) == 6 * 10 + 4 and table.index.is_unique and table["mean_accuracy"].between(30, 100).all()
    assert table.loc[("400-4k2", "TK-means"), "mean_accuracy"] == 100
    iris = table.loc[("iris", "TK-means")]
    assert iris["mean_accuracy_difference"] == pytest.approx(iris["mean_accuracy"] - 99.33)
    assert table.loc["heart", "f1_disease"].notna().all()
    printed = capsys.readouterr()
    assert "6/6" in printed.err
    assert "It has 40 rows in 4 classes" in printed.out and "cs.joensuu.fi" in printed.out.split("Not run")[1]


@pytest.mark.parametrize(
    ("data", "output", "expected_message"),
    [
        ("nowhere", "table.csv", "cannot be read"),
        ("empty", "table.csv", "has no table"),
        (".", "400-4k2.csv", "is one of the sets"),
        (".", "table.doc", "must end in"),
        (".", "nowhere/table.csv", "directory does not exist"),
    ],
)
def test_invalid_path_is_rejected_before_running(data_directory, capsys, data, output, expected_message):
    (data_directory / "empty").mkdir()
    original_content = (data_directory / "400-4k2.csv").read_bytes()
    assert main(["paper", "--data", str(data_directory / data), "-o", str(data_directory / output)]) == 1
    message = capsys.readouterr().err
    assert expected_message in message and message.count("\n") == 1
    assert (data_directory / "400-4k2.csv").read_bytes() == original_content
