"""The model file: a zip of one JSON header and NumPy arrays, with no pickle. See docs/model-files.md."""

import json
import os
import zipfile
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from chalkwork import __version__
from chalkwork.errors import InputError, LimitError
from chalkwork.io.atomic import replacing
from chalkwork.io.paths import as_path
from chalkwork.language import _

FORMAT_VERSION = 1
MOST_BYTES = 4 * 2**30
_HEADER = "chalkwork.json"


class Contents(NamedTuple):
    header: dict[str, Any]
    arrays: dict[str, np.ndarray]

    def array(self, name: str, shape: tuple[int, ...]) -> np.ndarray:
        """Kernels trust shapes, so an array is handed out only with the one expected."""
        array = self.arrays[name]
        if array.shape != shape or array.dtype.kind != "f" or not np.isfinite(array).all():
            raise ValueError(name)
        return np.array(array, dtype=float, order="C")


def write(path: str | os.PathLike[str], contents: Contents) -> None:
    header = {"format_version": FORMAT_VERSION, "written_by": __version__, **contents.header}
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1, allow_nan=False))
        for name, array in contents.arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def damaged(path: str | os.PathLike[str]) -> InputError:
    return InputError(
        _("{path} is cut off or damaged: copy it again, or fit and save the model again.", path=path)
    )


def is_model_file(path: str | os.PathLike[str]) -> bool:
    """By its name or its first bytes, for a command that takes other kinds of file too."""
    file = as_path(path)
    with suppress(OSError):
        if file.suffix.lower() != ".cw" and file.is_file():
            with file.open("rb") as opened:
                return _HEADER.encode() in opened.read(64)
    return file.suffix.lower() == ".cw"


def read(path: str | os.PathLike[str]) -> Contents:
    try:
        file = as_path(path).open("rb")
    except OSError as error:
        raise InputError(_("Cannot open {path}: {reason}.", path=path, reason=error.strerror)) from None
    with file:
        # The header is the first member, so its name is there even if the rest is lost.
        if _HEADER.encode() not in file.read(64):
            raise InputError(
                _("{path} is not a chalkwork model file, or it is cut off at the start.", path=path)
            )
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                    raise LimitError(_("{path} holds more than 4 GiB, the limit for a model.", path=path))
                header = json.loads(archive.read(_HEADER))
                if header["format_version"] > FORMAT_VERSION:
                    raise InputError(
                        _(
                            "{path} is in the newer format {found}, and this chalkwork reads up to {known}: "
                            "upgrade chalkwork.",
                            path=path,
                            found=header["format_version"],
                            known=FORMAT_VERSION,
                        )
                    )
                names = [name for name in archive.namelist() if name.endswith(".npy")]
                return Contents(header, {name[:-4]: _array(archive, name) for name in names})
        except InputError:
            raise
        except Exception as error:  # A damaged archive can fail in many ways, all with one mend.
            raise damaged(path) from error


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        member.read()  # Reaching the end is what verifies the checksum.
        return array
