import datetime
import io

from openpyxl import Workbook, load_workbook
from openpyxl.styles import Font


def call():
    book = Workbook()
    for row in (["name", "day", "total"], ["zoë", datetime.date(2026, 1, 2), 2.5], [None, True, "=SUM(C2:C2)"]):
        book.active.append(row)
    book.active["A1"].font = Font(bold=True)
    book.save(file := io.BytesIO())
    sheet = load_workbook(file).active
    return list(sheet.values), sheet["A1"].font.b, sheet.dimensions
