import tempfile

import joblib


def call():
    calls = []

    def square(number):
        calls.append(number)
        return number * number

    with tempfile.TemporaryDirectory() as directory:
        joblib.dump({"weights": [1.5, 2]}, f"{directory}/model.gz")
        loaded = joblib.load(f"{directory}/model.gz")
        cached = joblib.Memory(directory, verbose=0).cache(square)
        squares = [cached(3), cached(3)]
    powers = joblib.Parallel(n_jobs=2, prefer="threads")(joblib.delayed(pow)(2, number) for number in range(5))
    return loaded, squares, calls, powers, joblib.hash({"a": [1]})
