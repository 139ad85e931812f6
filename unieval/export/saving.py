"""Several files as a new folder or a ZIP, written whole or not at all."""

import io
import os
import secrets
import shutil
import time
import zipfile
from pathlib import Path
from typing import IO

from unieval.core.dataset import Dataset
from unieval.core.errors import InputError
from unieval.readers.io.files import UNREADABLE, Files, is_picture


def new_place(path: str | os.PathLike[str], what: str) -> Path:
    """Refuse a name that is taken by anything but an empty folder."""
    target = Path(path).expanduser()
    if os.path.lexists(target) and not (target.is_dir() and not any(target.iterdir())):
        raise InputError(f"{target} already exists. Give {what} a new name.")  # it could be the only copy
    return target


def outside_truth(target: Path, dataset: Dataset) -> None:
    places = dataset.origin.truth.files.places_on_disk() if dataset.origin else ()
    if inside := set(target.resolve().parents).intersection(Path(place).resolve() for place in places):
        raise InputError(
            f"{target} lies inside {inside.pop()}, and would be read as a part of the truth there. "
            "Choose a place outside it."
        )


def zipped(files: Files) -> bytes:
    _zip(files, written := io.BytesIO())
    return written.getvalue()


def _zip(files: Files, stream: IO[bytes]) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        for name in files.entries:
            info = zipfile.ZipInfo(name, time.localtime()[:6])
            info.compress_type = zipfile.ZIP_STORED if is_picture(name) else zipfile.ZIP_DEFLATED
            info.file_size, info.external_attr = files.size(name), 0o644 << 16
            with files.open(name) as source, archive.open(info, "w") as copy:
                shutil.copyfileobj(source, copy)


def save_files(files: Files, target: Path) -> Path:
    """As a ZIP if the name ends so, else as a folder. It takes that name only once it is complete."""
    target = target.resolve()
    draft = target.parent / f".{secrets.token_hex(8)}.part"
    try:
        draft.mkdir()
        if target.suffix.lower() == ".zip":
            with (draft / "files").open("wb") as stream:
                _zip(files, stream)
        else:
            _copy(files, draft / "files")
        os.replace(draft / "files", target)
    except UNREADABLE as error:
        cause = getattr(error, "strerror", None) or "a file to copy is damaged"
        raise InputError(f"Could not write {target}: {cause}. Nothing was written.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return target


def _copy(files: Files, folder: Path) -> None:
    folder.mkdir()
    for name in files.entries:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with files.open(name) as source, (folder / name).open("xb") as copy:
            shutil.copyfileobj(source, copy)
