"""`twk site`: what it publishes, and which directories it writes to."""

import gzip

import numpy as np
import pandas as pd
import pytest

from twk.cli import main, site
from twk.cli.site_directory import MANIFEST_NAME, write_site_directory
from twk.errors import InputError
from twk.samples.blobs import generate_blobs


def read_files(directory):
    return {path.relative_to(directory).as_posix(): path.read_text() for path in directory.rglob("*") if path.is_file()}


def test_site_of_table_omits_other_columns_and_starts_under_2_mb(tmp_path, capsys):
    X, groups, _ = generate_blobs(8000, 3)
    frame = pd.DataFrame({"width": X[:, 0], "height": X[:, 1], "salary": 987654.25 + np.arange(8000) % 7})
    frame.assign(
        email=[f"private{index}@x" for index in range(8000)], label=np.take(["hush1", "hush2", "hush3"], groups)
    ).to_csv(tmp_path / "t.csv", index=False)
    assert main(["site", str(tmp_path / "t.csv"), "-o", str(tmp_path / "site"), "--exclude", "salary"]) == 0
    files = read_files(tmp_path / "site")
    published = "".join(text for name, text in files.items() if name != "twk.js")
    assert not [secret for secret in ("private", "hush", "98765", "salary", "email") if secret in published]
    assert "“width” and “height”" in capsys.readouterr().out
    first_files = (files[name] for name in ("index.html", "twk.js", "data/table-steps.js"))
    assert sum(len(gzip.compress(text.encode(), 6)) for text in first_files) < 2_000_000


def test_gallery_site_has_every_view_of_every_set(tmp_path, monkeypatch):
    monkeypatch.setattr(site, "GALLERY", {name: site.GALLERY[name] for name in ("unequal", "penguins")})
    assert main(["site", "-o", str(tmp_path / "a" / "b")]) == 0
    views = ("steps", "steps-1", "steps-2", "steps-3", "density", "compare")
    expected = {f"{name}-{view}.js" for name in ("unequal", "penguins") for view in views}
    assert {path.name for path in (tmp_path / "a" / "b" / "data").iterdir()} == expected


def test_foreign_directory_is_refused_unchanged(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match="not written by twk site"):
        write_site_directory(tmp_path, [("index.html", "new")])
    assert read_files(tmp_path) == {"index.html": "mine"}


def test_rewrite_replaces_own_files_and_keeps_others(tmp_path):
    directory = tmp_path / "site"
    write_site_directory(directory, [("index.html", "old"), ("data/old.js", "old")])
    (directory / "CNAME").write_text("mine")
    (tmp_path / "outside").write_text("mine")
    with (directory / MANIFEST_NAME).open("a") as manifest:
        manifest.write("../outside\n")
    with pytest.raises(InputError, match="CNAME"):
        write_site_directory(directory, [("index.html", "refused"), ("CNAME", "refused")])
    assert (directory / "index.html").read_text() == "old"
    write_site_directory(directory, [("index.html", "new")])
    expected = {"site/index.html": "new", "site/CNAME": "mine", f"site/{MANIFEST_NAME}": "index.html\n"}
    assert read_files(tmp_path) == expected | {"outside": "mine"}


def test_failed_build_leaves_no_directory(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1.5,2\n2.5,1\n3.5,7\n")
    assert main(["site", str(tmp_path / "t.csv"), "-k", "9", "-o", str(tmp_path / "site")]) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]
