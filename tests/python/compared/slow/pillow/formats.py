"""Each format gives back the same pixels as natively, and the default font is FreeType's."""

import hashlib
import io
import random
import tempfile

from PIL import Image, ImageDraw, ImageFilter, ImageFont, PdfParser


def round_trip(image, kind, **options):
    output = io.BytesIO()
    image.save(output, kind, **options)
    with Image.open(output) as again:
        return [again.format, again.mode, hashlib.sha256(again.tobytes()).hexdigest()[:12]]


def pdf_pages(image):
    with tempfile.TemporaryDirectory() as directory:
        image.save(f"{directory}/a.pdf")
        image.save(f"{directory}/a.pdf", append=True)
        with PdfParser.PdfParser(f"{directory}/a.pdf") as document:
            return len(document.pages)


def large_file():
    """A progressive JPEG reaches its file in one call of `write`."""
    with tempfile.NamedTemporaryFile(suffix=".jpg") as file:
        Image.frombytes("L", (700, 700), random.Random(1).randbytes(700 * 700)).save(file.name, progressive=True)
        return hashlib.sha256(file.read()).hexdigest()


def call():
    ramp = Image.linear_gradient("L")
    image = Image.merge("RGB", [ramp, ramp.rotate(90), Image.radial_gradient("L")]).resize((80, 60))
    image = image.filter(ImageFilter.GaussianBlur(2))
    page, font = Image.new("L", (900, 400)), ImageFont.load_default(300)
    ImageDraw.Draw(page).text((0, 0), "Big", fill=255, font=font)
    return {
        "formats": [round_trip(image, kind) for kind in ("JPEG", "PNG", "GIF", "BMP", "TIFF", "ICO", "WEBP")],
        "lossless": round_trip(image, "WEBP", lossless=True),
        "large file": large_file(),
        "pdf": pdf_pages(image),
        "text": [font.getname(), page.getbbox()],
    }
