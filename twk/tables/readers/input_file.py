"""Byte-level access to an input file: format detection, decompression and transcoding to UTF-8."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Literal, NamedTuple, Self

import pyarrow as pa

from twk.errors import InputError
from twk.tables.schema.dialect import Dialect
from twk.tables.schema.limits import check_byte_count
from twk.tables.schema.role_rules import Role

type FileKind = Literal["text", "gzip", "zip", "workbook", "parquet"]

BLOCK_BYTES = 4 * 2**20

_MAGIC_NUMBERS: frozendict[bytes, FileKind] = frozendict(
    {
        b"\x1f\x8b": "gzip",
        b"PK\x03\x04": "zip",
        b"\xd0\xcf\x11\xe0": "workbook",
        b"PAR1\x15": "parquet",
    }
)
_WORKBOOK_MEMBERS = frozenset({"[Content_Types].xml", "content.xml"})
_IGNORED_MEMBER = re.compile(r"/$|(^|/)(\.|__MACOSX)")
"""Directories, hidden files and macOS metadata in a ZIP archive."""
_ZIP_ENCRYPTED_FLAG = 0x1

_MIN_EXTRAPOLATION_BLOCKS = 64
_EXTRAPOLATION_MARGIN = 3
"""After `_MIN_EXTRAPOLATION_BLOCKS`, a file whose projected size is this many times the limit is rejected early."""


class TableChunk(NamedTuple):
    """Consecutive rows of a file.

    Attributes
    ----------
    data : pyarrow.Table
        The rows, with the file's headings as column names.
    progress_fraction : float
        Fraction of the file that has been read, including this chunk.
    notes : tuple of str
        Sentences for users on the rows that were skipped or padded.
    """

    data: pa.Table
    progress_fraction: float
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class InputFile:
    """A file on disk or in memory that can be read repeatedly.

    Attributes
    ----------
    name : str
        The name used in messages.
    source : pathlib.Path or bytes
        An absolute path, or the content.
    """

    name: str
    source: Path | bytes

    @classmethod
    def from_source(cls, source: str | Path | bytes, name: str | None = None) -> Self:
        """Create an input file from a path or from bytes.

        Parameters
        ----------
        source : str, pathlib.Path or bytes
            A path, or the content. A pipe is read into memory, because it can be read only once.
        name : str, optional
            The name used in messages. The default is the last component of the path.

        Returns
        -------
        InputFile
            The file.

        Raises
        ------
        InputError
            If the path does not exist or is a directory.
        """
        if isinstance(source, bytes):
            return cls(name or "The file", source)
        path = Path(source)
        with translate_read_errors(str(path)):
            if path.is_dir():
                raise InputError(f"{path} is a directory, not a file.")
            return cls(name or path.name, path.absolute() if path.is_file() else path.read_bytes())

    @cached_property
    def size(self) -> int:
        """Size in bytes, before decompression."""
        return len(self.source) if isinstance(self.source, bytes) else self.source.stat().st_size

    @cached_property
    def kind(self) -> FileKind:
        """The format, detected from the content because file extensions are unreliable."""
        with self.open_stream() as stream:
            prefix = stream.read(max(map(len, _MAGIC_NUMBERS)))
            for magic_number, kind in _MAGIC_NUMBERS.items():
                if not prefix.startswith(magic_number):
                    continue
                if kind == "zip" and _WORKBOOK_MEMBERS.intersection(zipfile.ZipFile(stream).namelist()):
                    return "workbook"
                return kind
        return "text"

    def get_fingerprint(self) -> tuple[int, int] | None:
        """Return the size and modification time, to detect changes; None for in-memory content, which is immutable."""
        if isinstance(self.source, bytes):
            return None
        with translate_read_errors(self.name):
            status = self.source.stat()
        return status.st_size, status.st_mtime_ns

    @contextmanager
    def open_stream(self) -> Iterator[IO[bytes]]:
        """Open the raw bytes. I/O and decompression errors within the context become `InputError`."""
        with (
            translate_read_errors(self.name),
            io.BytesIO(self.source) if isinstance(self.source, bytes) else self.source.open("rb") as stream,
        ):
            yield stream

    def iter_blocks(self) -> Iterator[tuple[bytes, float]]:
        """Yield each block of decompressed bytes, with the fraction of the file that has been read."""
        with self.open_stream() as raw_stream:
            stream = self._decompress_stream(raw_stream)
            while block := stream.read(BLOCK_BYTES):
                yield block, raw_stream.tell() / self.size

    def iter_utf8_blocks(self, encoding: str) -> Iterator[tuple[bytes, float]]:
        """Yield the items of `iter_blocks`, transcoded from `encoding` to UTF-8."""
        if is_utf8(encoding):
            yield from self.iter_blocks()
            return
        decoder = codecs.getincrementaldecoder(encoding)()
        try:
            for block, progress_fraction in self.iter_blocks():
                yield decoder.decode(block).encode(), progress_fraction
            decoder.decode(b"", final=True)
        except UnicodeError:
            raise InputError(
                f"{self.name} is not valid {encoding} text; choose another encoding (--encoding)."
            ) from None

    def measure_decompressed_size(self) -> int:
        """Return the decompressed size in constant memory. Raise `InputError` if a compressed file is too large."""
        if self.kind == "text":
            return self.size
        byte_count = 0
        for block, progress_fraction in self.iter_blocks():
            byte_count += len(block)
            check_byte_count(self.name, byte_count, is_compressed=True)
            if byte_count > _MIN_EXTRAPOLATION_BLOCKS * BLOCK_BYTES:
                projected_size = byte_count / progress_fraction
                check_byte_count(self.name, int(projected_size / _EXTRAPOLATION_MARGIN), is_compressed=True)
        return byte_count

    def _decompress_stream(self, raw_stream: IO[bytes]) -> IO[bytes] | gzip.GzipFile:
        if self.kind == "gzip":
            return gzip.open(raw_stream)
        if self.kind != "zip":
            return raw_stream
        archive = zipfile.ZipFile(raw_stream)
        members = [member for member in archive.infolist() if not _IGNORED_MEMBER.search(member.filename)]
        if len(members) != 1 or members[0].flag_bits & _ZIP_ENCRYPTED_FLAG:
            raise InputError(f"{self.name} is an archive with a password or without just one file; unpack it first.")
        check_byte_count(self.name, members[0].file_size, is_compressed=True)
        return archive.open(members[0])


@dataclass(frozen=True, eq=False)
class LoadedReader:
    """Reader for a worksheet or an ARFF file, whose rows are already in memory.

    Attributes
    ----------
    file : InputFile
        The file.
    dialect : Dialect
        The options that it was read with.
    chunk : TableChunk
        All data rows.
    sheets : tuple of str
        All worksheet names, visible ones first.
    notes : tuple of str
        Sentences for users on the choice of sheet and the rows skipped before the data.
    declared_roles : mapping of int to Role
        The roles that the file declares, by column index.
    size, n_rows : int
        Always 0. Callers use them to decide whether to stream.
    """

    file: InputFile
    dialect: Dialect
    chunk: TableChunk
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    declared_roles: Mapping[int, Role] = field(default_factory=dict)
    size: int = 0
    n_rows: int = 0

    def iter_chunks(self) -> Iterator[TableChunk]:
        """Yield all rows as one chunk."""
        yield self.chunk

    def iter_chunk_loaders(self) -> Iterator[Callable[[], TableChunk]]:
        """Raise `InputError`, because the file cannot be read in independent chunks."""
        raise create_not_seekable_error(self.file.name)


def is_utf8(encoding: str) -> bool:
    """Return whether `encoding` names UTF-8, with or without a byte-order mark."""
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def create_not_seekable_error(file_name: str) -> InputError:
    """Create the error for a file whose chunks cannot be read independently."""
    return InputError(f"Only Parquet and uncompressed UTF-8 text can be read by Dask workers; {file_name} is neither.")


@contextmanager
def translate_read_errors(file_name: str) -> Iterator[None]:
    """Convert I/O and decompression errors to an `InputError` that names `file_name`."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"There is no file called {file_name}.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError) as error:
        raise InputError(f"{file_name} is damaged or incomplete, and cannot be unpacked.") from error
    except OSError as error:
        raise InputError(f"{file_name} cannot be read: {(error.strerror or 'it is damaged').lower()}.") from error
