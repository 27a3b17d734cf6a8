import io

from tqdm import tqdm
from tqdm.contrib.concurrent import thread_map


def call():
    return [thread_map(abs, range(-3, 0), file=io.StringIO()), tqdm.monitor.is_alive()]
