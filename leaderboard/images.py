"""Serves stored screenshots and mockups, whole or as thumbnails. Callers check who may see them first."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404
from django.utils.cache import patch_cache_control
from PIL import Image, ImageOps, UnidentifiedImageError

THUMBNAIL_SIZE = (360, 225)


@contextmanager
def missing_image_as_404() -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, UnidentifiedImageError) as error:
        raise Http404("The image is missing or cannot be read") from error


def image_response(name: str, *, thumbnail: bool) -> FileResponse:
    with missing_image_as_404():
        response = FileResponse(default_storage.open(_thumbnail(name) if thumbnail else name))
    # Private, because a submission can be withdrawn and no shared cache may outlive that.
    patch_cache_control(response, private=True, max_age=3600)
    return response


def _thumbnail(name: str) -> str:
    """The top of the page, in its whole width. Made on first use, and kept and deleted with the image."""
    thumbnail_name = f"{name}.thumb.webp"
    if default_storage.exists(thumbnail_name):
        return thumbnail_name
    encoded = io.BytesIO()
    with default_storage.open(name) as file, Image.open(file) as image:
        width, height = THUMBNAIL_SIZE
        top = image.crop((0, 0, image.width, min(image.height, -(-image.width * height // width)))).convert("RGBA")
        ImageOps.pad(top, THUMBNAIL_SIZE, Image.Resampling.LANCZOS, centering=(0.5, 0)).save(encoded, "WEBP")
    return default_storage.save(thumbnail_name, ContentFile(encoded.getvalue()))
