import psutil


def call():
    process = psutil.Process()
    return process.memory_info().rss > 0, process.is_running(), psutil.virtual_memory().total > 0
