import io

from fontTools import subset
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.svgPathPen import SVGPathPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont

NAMES = [".notdef", "A", "B"]


def triangle():
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.qCurveTo((250, 700), (500, 0))
    pen.closePath()
    return pen.glyph()


def call():
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(NAMES)
    builder.setupCharacterMap({65: "A", 66: "B"})
    builder.setupGlyf({name: triangle() for name in NAMES})
    builder.setupHorizontalMetrics(dict.fromkeys(NAMES, (600, 0)))
    builder.setupHorizontalHeader()
    builder.setupPost()
    builder.font.flavor = "woff"
    builder.save(file := io.BytesIO())
    font, subsetter = TTFont(file), subset.Subsetter()
    subsetter.populate(text="B")
    subsetter.subset(font)
    font.getGlyphSet()["B"].draw(outline := SVGPathPen(None))
    return font.getGlyphOrder(), font.getBestCmap(), outline.getCommands()
