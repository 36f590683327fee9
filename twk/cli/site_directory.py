"""Writing a directory of generated files, without touching any file that twk did not write."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from twk.errors import InputError
from twk.tables.writers.atomic import translate_write_errors

MANIFEST_NAME = ".twk-site"
"""The file that lists, one to a line, the files that twk wrote."""


def write_site_directory(directory: Path, files: Iterable[tuple[str, str]]) -> int:
    """Write `files`, given as relative path and text, and delete those of an earlier site that are not among them.

    Nothing in `directory` changes until every file has been generated.

    Returns
    -------
    int
        The number of bytes written.

    Raises
    ------
    InputError
        If `directory` is neither absent, empty nor an earlier site, or a file that twk did not write is in the way.
    """
    with translate_write_errors(directory):
        previous_paths = _list_generated_files(directory)
        directory.resolve().parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".twk-", dir=directory.resolve().parent) as staging_name:
            staging_directory = Path(staging_name)
            paths = []
            byte_count = 0
            for path, text in files:
                (staging_directory / path).parent.mkdir(exist_ok=True)
                byte_count += (staging_directory / path).write_bytes(text.encode())
                paths.append(path)
            for path in paths:
                if path not in previous_paths and (directory / path).exists(follow_symlinks=False):
                    raise InputError(f"{directory / path} was not written by twk site; move it, or choose another -o.")

            # If the moves are interrupted, the manifest still covers the files of both sites.
            directory.mkdir(exist_ok=True)
            _write_manifest(directory, {*previous_paths, *paths})
            for path in paths:
                (directory / path).parent.mkdir(exist_ok=True)
                (staging_directory / path).move(directory / path)
        for path in previous_paths.difference(paths):
            (directory / path).unlink(missing_ok=True)
        _write_manifest(directory, paths)
    return byte_count


def _list_generated_files(directory: Path) -> set[str]:
    manifest = directory / MANIFEST_NAME
    if manifest.is_file():
        # Only files that are really inside the directory count, whatever the manifest says.
        present = {path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file()}
        return present.intersection(manifest.read_text(encoding="utf-8", errors="replace").splitlines())
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise InputError(f"{directory} exists and was not written by twk site; choose a new or empty directory.")
    return set()


def _write_manifest(directory: Path, paths: Iterable[str]) -> None:
    (directory / MANIFEST_NAME).write_text("".join(f"{path}\n" for path in sorted(paths)), encoding="utf-8")
