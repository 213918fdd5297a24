"""The content-addressed, write-once store that holds bundles and evidence."""

import os
import secrets
import stat
from pathlib import Path
from typing import Protocol

from peerbench_chain.protocol.errors import InputError, RunError
from peerbench_chain.protocol.hashing import sha256

MAX_BLOB_BYTES = 256 * 2**20

_READABLE_BY_ALL = 0o644


class UnavailableError(Exception):
    """The store is in working order and holds no sound copy. This can ground a claim."""


class StoreDownError(RunError):
    """The store itself cannot be reached. This says nothing about any author."""


class Store(Protocol):
    def put(self, data: bytes) -> bytes:
        """Keeps `data`, replacing a corrupt copy, and returns its address: its SHA-256."""
        ...

    def get(self, address: bytes) -> bytes:
        """The data at `address`, or `UnavailableError`, or `StoreDownError`."""
        ...


def open_store(location: str | Path, *, create: bool = True) -> Store:
    """The store in a folder or at an fsspec URL.

    Whoever reads a store that others fill passes `create=False`: a mistyped location is then a store that
    is down, and not an empty one in which every author looks guilty.
    """
    if isinstance(location, str) and "://" in location:
        if not location.startswith("file://"):
            return _RemoteStore(location, create)
        location = location.removeprefix("file://")
    return _FolderStore(Path(location).expanduser().absolute(), create)


class MemoryStore:
    def __init__(self) -> None:
        self.blobs: dict[bytes, bytes] = {}

    def put(self, data: bytes) -> bytes:
        address = _address_of(data)
        self.blobs[address] = data
        return address

    def get(self, address: bytes) -> bytes:
        if address not in self.blobs:
            raise _missing(address)
        _check_entry(address, len(self.blobs[address]), is_file=True)
        return _checked(address, self.blobs[address])


class _FolderStore:
    def __init__(self, folder: Path, create: bool) -> None:
        self._folder = folder
        if create:
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise self._down(error) from error

    def put(self, data: bytes) -> bytes:
        address = _address_of(data)
        if not _holds(self, address):
            try:
                self._write(self._folder / address.hex(), data)
            except OSError as error:
                raise self._down(error) from error
        return address

    def get(self, address: bytes) -> bytes:
        try:
            return _checked(address, self._read(address))
        except OSError as error:
            if isinstance(error, FileNotFoundError) and self._folder.is_dir():
                raise _missing(address) from None
            raise self._down(error) from error

    def _read(self, address: bytes) -> bytes:
        path = self._folder / address.hex()
        entry = path.lstat()
        _check_entry(address, entry.st_size, stat.S_ISREG(entry.st_mode))
        try:
            # The flags hold should a peer swap in a link or a pipe after the check.
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except PermissionError:
            if entry.st_mode & stat.S_IROTH:
                raise
            raise UnavailableError(f"The store's copy of {address.hex()} is not readable by all.") from None
        with os.fdopen(descriptor, "rb") as file:
            return file.read(entry.st_size) or b""

    def _write(self, path: Path, data: bytes) -> None:
        draft = path.with_name(_draft_name())
        try:
            with draft.open("xb") as file:
                file.write(data)
                file.flush()
                os.fchmod(file.fileno(), _READABLE_BY_ALL)
                os.fsync(file.fileno())
            if path.is_dir():
                path.rename(path.with_name(_draft_name()))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        folder = os.open(self._folder, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def _down(self, error: OSError) -> StoreDownError:
        return StoreDownError(
            f"The store {self._folder} cannot be used ({error.strerror}). "
            "Check the path, its permissions and that it is mounted."
        )


class _RemoteStore:
    """Each fsspec back end raises its own exceptions, so anything but a plain miss counts as being down."""

    def __init__(self, url: str, create: bool) -> None:
        from fsspec.core import url_to_fs

        # The rest of the URL may hold a password, so messages name the scheme alone.
        self._scheme = url.partition("://")[0]
        try:
            self._files, root = url_to_fs(url, use_listings_cache=False)
        except (ValueError, ImportError) as error:
            raise InputError(f"A store at {self._scheme}:// cannot be opened: {error}") from None
        except Exception as error:
            raise self._down(error) from None
        self._root = root.rstrip("/")
        if create:
            try:
                self._files.makedirs(self._root, exist_ok=True)
            except Exception as error:
                raise self._down(error) from None

    def put(self, data: bytes) -> bytes:
        address = _address_of(data)
        path, draft = f"{self._root}/{address.hex()}", f"{self._root}/{_draft_name()}"
        try:
            if not (self._files.exists(path) and _holds(self, address)):
                self._files.pipe_file(draft, data)
                self._files.mv(draft, path)
        except Exception as error:
            raise self._down(error) from None
        return address

    def get(self, address: bytes) -> bytes:
        try:
            return _checked(address, self._read(address))
        except UnavailableError:
            raise
        except Exception as error:
            raise self._down(error) from None

    def _read(self, address: bytes) -> bytes:
        path = f"{self._root}/{address.hex()}"
        try:
            entry = self._files.info(path)
        except FileNotFoundError as error:
            if _is_plain_miss(error) and self._files.exists(self._root):
                raise _missing(address) from None
            raise
        _check_entry(address, entry["size"] or 0, entry["type"] == "file")
        with self._files.open(path, "rb") as file:
            data: bytes = file.read(entry["size"] or MAX_BLOB_BYTES)
        return data

    def _down(self, error: Exception) -> StoreDownError:
        return StoreDownError(
            f"The store at {self._scheme}:// cannot be used ({type(error.__cause__ or error).__name__}). "
            "Check its URL, its credentials and the network."
        )


def _is_plain_miss(error: FileNotFoundError) -> bool:
    """fsspec's HTTP back end reports every failure as a missing file, with the real one as its cause."""
    cause = error.__cause__
    if cause is None or isinstance(cause, FileNotFoundError):
        return True
    return not isinstance(cause, OSError) and getattr(cause, "status", 404) == 404


def _draft_name() -> str:
    return f".draft-{secrets.token_hex(8)}"


def _holds(store: Store, address: bytes) -> bool:
    try:
        store.get(address)
    except UnavailableError:
        return False
    return True


def _address_of(data: bytes) -> bytes:
    if len(data) > MAX_BLOB_BYTES:
        raise InputError(
            f"A bundle of {len(data):,} bytes is over the store's limit of {MAX_BLOB_BYTES:,}. "
            "Use fewer or shorter items."
        )
    return sha256(data)


def _missing(address: bytes) -> UnavailableError:
    return UnavailableError(f"The store has nothing at {address.hex()}.")


def _check_entry(address: bytes, size: int, is_file: bool) -> None:
    if not is_file:
        raise UnavailableError(f"The store's entry {address.hex()} is not a regular file.")
    if size > MAX_BLOB_BYTES:
        raise UnavailableError(f"The store's entry {address.hex()} is over {MAX_BLOB_BYTES:,} bytes.")


def _checked(address: bytes, data: bytes) -> bytes:
    if sha256(data) != address:
        raise UnavailableError(f"The store's copy of {address.hex()} does not match its address.")
    return data
