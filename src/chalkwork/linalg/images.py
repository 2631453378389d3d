"""An image kept as the leading singular vectors of each of its colours."""

import os
import warnings
from dataclasses import field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_count
from chalkwork.io.atomic import replacing
from chalkwork.language import _
from chalkwork.linalg.results import Found, picture
from chalkwork.linalg.shown import Claim, Root, Value
from chalkwork.working.expressions import symbol
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion, Step, Table

MOST_PIXELS = 25_000_000
_READ = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_WRITTEN = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".bmp": "BMP", ".tif": "TIFF", ".tiff": "TIFF"}
_DEFAULT_ERROR = 0.05


def written_format(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in _WRITTEN:
        raise InputError(
            _("The name {path} must end in one of {endings}.", path=path, endings=list(_WRITTEN))
        )
    return _WRITTEN[suffix]


class Compressed(Found, Pictured):
    """``errors`` has the relative error at each rank from 1. ``storage`` is a share of the original's."""

    rank: int
    relative_error: float
    storage: float
    errors: np.ndarray
    image: np.ndarray = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the approximation as an ordinary image."""
        kind = written_format(path)
        with replacing(path) as draft:
            Image.fromarray(self.image).save(draft, kind)


def _too_large() -> LimitError:
    return LimitError(
        _("The image has more than {most} pixels, the limit: shrink it first.", most=MOST_PIXELS)
    )


def _opened(path: str | os.PathLike[str]) -> np.ndarray:
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(Path(path).expanduser(), formats=_READ) as file,
        ):
            if file.width * file.height > MOST_PIXELS:
                raise _too_large()
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I"):  # Pillow would clip 16 bits, not scale them.
                return np.asarray(image) / 257
            white = Image.new("RGBA", image.size, "white")
            pixels = np.asarray(Image.alpha_composite(white, image.convert("RGBA")))[..., :3]
            return pixels[..., 0] if (pixels == pixels[..., :1]).all() else pixels
    except Image.DecompressionBombError:
        raise _too_large() from None
    except (OSError, SyntaxError) as error:
        reason = getattr(error, "strerror", None) or _("it is not a whole image in a common format")
        raise InputError(_("Cannot read {path}: {reason}.", path=path, reason=reason)) from None


def _pixels(image: Any) -> np.ndarray:
    """Rows, columns and colours, from 0 to 255."""
    pixels = _opened(image) if isinstance(image, str | os.PathLike) else np.asarray(image)
    if (
        pixels.dtype.kind not in "fiu"
        or pixels.ndim < 2
        or pixels.shape[2:] not in ((), (3,))
        or not pixels.size
        or not 0 <= pixels.min() <= pixels.max() <= 255
    ):
        raise InputError(_("image must be a file, or an array of grey or RGB values from 0 to 255."))
    if pixels.shape[0] * pixels.shape[1] > MOST_PIXELS:
        raise _too_large()
    is_shares = pixels.dtype.kind == "f" and pixels.max() <= 1 and not isinstance(image, str | os.PathLike)
    return np.atleast_3d(pixels * 255 if is_shares else pixels)


def compress(image: Any, rank: int | None = None) -> Compressed:
    """By default, the least rank whose error is at most 5%."""
    asked = None if rank is None else as_count(rank, "rank")
    pixels = _pixels(image)
    height, width, colours = pixels.shape
    layers = pixels.transpose(2, 0, 1) if height >= width else pixels.transpose(2, 1, 0)
    # The eigenvectors of AᵀA take a fraction of the SVD's time, and 8 bits cannot show what they lose.
    spectra = [np.linalg.eigh((A := layer.astype(float)).T @ A) for layer in layers]
    squares = np.sum([found.eigenvalues.clip(0) for found in spectra], axis=0)
    dropped, whole = np.append(squares.cumsum()[-2::-1], 0), squares.sum() or 1.0
    errors = np.sqrt(dropped / whole)
    k = min(asked or int((errors <= _DEFAULT_ERROR).argmax()) + 1, len(errors))
    result = np.empty(pixels.shape, np.uint8)
    targets = result.transpose(2, 0, 1) if height >= width else result.transpose(2, 1, 0)
    for target, layer, found in zip(targets, layers, spectra, strict=True):
        V = found.eigenvectors[:, -k:]
        target[:] = (layer @ V @ V.T).clip(0, 255).round()
    result, original = (result[..., 0], pixels[..., 0]) if colours == 1 else (result, pixels)
    each = (height + width + 1) / (height * width)

    def working() -> Any:
        ranks = sorted({r for r in (1, 2, 5, 10, 20, 50, 100, 200, k) if r <= len(errors)})
        table = Table(
            [_("rank"), _("storage (%)"), _("error (%)")],
            [[r, round(100 * r * each, 2), 100 * errors[r - 1]] for r in ranks],
            frozenset({(ranks.index(k), 0)}),
        )
        stored = Value(k) * (Value(height) + Value(width) + Value(1)) / (Value(height) * Value(width))
        read = _(
            "Read {width} × {height} pixels. Colour channels: {count}.",
            width=width,
            height=height,
            count=colours,
        )
        cost = _(
            "Each channel is a matrix. Every singular value that is kept costs one column, one row and "
            "itself."
        )
        loss = _(
            "The squared error is the sum of the dropped squared singular values, as a share of them all."
        )
        answer = _(
            "Rank {rank} keeps {storage}% as many numbers, with an error of {error}%.",
            rank=k,
            storage=round(100 * k * each, 2),
            error=100 * errors[k - 1],
        )
        lost = Root(Value(dropped[k - 1]) / Value(whole))
        return _("Compressing an image"), [
            Conclusion(read),
            Step(cost, Claim(symbol("#", _("storage")), stored, k * each)),
            Step(loss, Claim(symbol("#", _("error")), lost, errors[k - 1])),
            Conclusion(answer, table),
        ]

    drawn = picture("compression", original, result, errors, each, k)
    return Compressed(k, errors[k - 1], k * each, errors, result, _working=working, _picture=drawn)
