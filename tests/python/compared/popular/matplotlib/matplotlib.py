import io

from matplotlib.figure import Figure
from PIL import Image


def call():
    figure = Figure(figsize=(3, 2), dpi=50)
    axes = figure.subplots()
    axes.plot([1, 2, 3], [1, 4, 9])
    figure.savefig(file := io.BytesIO(), format="png")
    return Image.open(file).size, [label.get_text() for label in axes.get_yticklabels()]
