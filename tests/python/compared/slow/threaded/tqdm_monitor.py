import io

from tqdm import tqdm
from tqdm.contrib.concurrent import thread_map


def call():
    output = io.StringIO()
    return [sum(tqdm(range(5), file=output)), tqdm.monitor.is_alive(), thread_map(abs, range(-3, 0), file=output)]
