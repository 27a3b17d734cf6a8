import hashlib
import io

from PIL import Image, ImageDraw, ImageFilter


def call():
    image = Image.new("RGB", (300, 200), "navy")
    ImageDraw.Draw(image).ellipse((40, 20, 260, 180), fill="gold", outline="red", width=5)
    image = image.filter(ImageFilter.GaussianBlur(2)).crop((20, 0, 280, 200)).resize((65, 50))
    digests = {}
    for kind in ("PNG", "JPEG", "GIF"):
        image.save(file := io.BytesIO(), kind)
        digests[kind] = hashlib.sha256(Image.open(file).convert("RGB").tobytes()).hexdigest()
    return digests
