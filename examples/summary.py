"""Summarises one column of the CSV that is posted."""

import csv
import statistics

from flask import request
from flask.typing import ResponseReturnValue


def main() -> ResponseReturnValue:
    column = request.args.get("column", "")
    try:
        values = [float(row[column]) for row in csv.DictReader(request.get_data(as_text=True).splitlines())]
        return {"count": len(values), "median": statistics.median(values), "total": sum(values)}
    except KeyError, TypeError, ValueError:
        return {"error": "post a CSV, and name a column of numbers with ?column="}, 400
