import gc

from blinker import signal


def call():
    saved = signal("saved")

    def receive(sender, **fields):
        return sender, fields

    saved.connect(receive, sender="orders")
    results = [[value for _, value in saved.send(sender, id=1)] for sender in ("orders", "users")]
    del receive
    gc.collect()
    return results, saved.send("orders")
