"""A job that writes an order's invoice, and is retried while its customer's address is missing."""

import base64
import re

from flask import request
from flask.typing import ResponseReturnValue

from scission import VersionConflictError, state

NAME = re.compile(r"[\w-]{1,64}")


def main() -> ResponseReturnValue:
    order, customer = request.form.get("order", ""), request.form.get("customer", "")
    if not (NAME.fullmatch(order) and NAME.fullmatch(customer)):
        # A retry cannot mend this, and a 400 gets none.
        return "Give an order and a customer.", 400

    address = state.get(f"addresses/{customer}")
    if address is None:
        return f"{customer} has no address yet.", 503

    # A call may run twice. Its one effect is a create-only write, so a second run changes nothing.
    try:
        state.put(f"invoices/{order}", f"Order {order}, for {customer} at {address.text}\n", if_version=0)
    except VersionConflictError:
        print(f"Order {order} already has an invoice.")
    return "", 204


def alert() -> ResponseReturnValue:
    """Hears of each call that was given up. A real one would page somebody."""
    outcome = request.get_json()
    answer = base64.b64decode(outcome.get("responsePayload") or "").decode(errors="replace")
    print(f"Gave up after attempt {outcome['requestContext']['attempts']}: {answer}")
    return "", 204
