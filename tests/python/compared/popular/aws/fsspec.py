import tempfile
import zipfile

import fsspec


def call():
    with fsspec.open("memory://data/a.csv.gz", "wt", compression="infer") as file:
        file.write("a,b\n1,2\n")
    with tempfile.TemporaryDirectory() as directory:
        fsspec.filesystem("memory").get("data/a.csv.gz", f"{directory}/a.csv.gz")
        with zipfile.ZipFile(f"{directory}/b.zip", "w") as archive:
            archive.writestr("inner.txt", "zipped")
        found = [path.removeprefix(directory) for path in fsspec.filesystem("file").glob(f"{directory}/*")]
        with fsspec.open(f"{directory}/a.csv.gz", "rt", compression="infer") as file:
            return found, file.read(), fsspec.filesystem("zip", fo=f"{directory}/b.zip").cat("inner.txt")
