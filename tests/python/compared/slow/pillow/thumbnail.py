"""Compressed bytes depend on the build of zlib or libjpeg, so this compares the pixels that they decode to."""

import hashlib
import io

from PIL import ExifTags, Image, ImageOps


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return Image.open(file)


def described(image):
    return [image.format, image.mode, image.size, hashlib.sha256(image.tobytes()).hexdigest()]


def call():
    ramp = Image.linear_gradient("L")
    photo = Image.merge("RGB", [ramp, Image.radial_gradient("L"), ramp.rotate(90)]).resize((1600, 1200))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    answers = {}
    for kind in ("JPEG", "PNG"):
        upload = saved(photo, kind, exif=exif)
        upload.thumbnail((200, 200), Image.Resampling.LANCZOS)
        answers[kind] = described(saved(ImageOps.exif_transpose(upload), kind, quality=85))
    return answers
