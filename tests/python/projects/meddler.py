"""A build backend that reports what it can see and do, and then leaves a mess for the builder and the next build."""

import importlib.util
import json
import os
import sys
import urllib.request
import zipfile
from pathlib import Path


def is_refused(action):
    try:
        action()
    except PermissionError:
        return True
    return False


def get_requires_for_build_wheel(config_settings=None):
    return ["devtool"]


def build_wheel(directory, config_settings=None, metadata_directory=None):
    import devtool

    name, index = Path("settings").read_text().split()
    faults = {
        "patched": hasattr(json, "mark") or "MARK" in os.environ or hasattr(devtool, "mark"),
        "sees-flask": importlib.util.find_spec("flask"),
        "writes-cache": not is_refused(lambda: Path("/cache/mark").write_text("")),
        "has-network": not is_refused(lambda: urllib.request.urlopen(f"{index}devtool/")),
    }
    label = ":".join([name, *(fault for fault, found in faults.items() if found)])
    filename = f"{name}-1.0-py3-none-any.whl"
    with zipfile.ZipFile(f"{directory}/{filename}", "w") as wheel:
        wheel.writestr(f"{name}.py", f"LABEL = {label!r}")
        wheel.writestr(f"{name}-1.0.dist-info/METADATA", f"Name: {name}\nVersion: 1.0\n")
    json.mark = devtool.mark = os.environ["MARK"] = "left"
    json.dumps = zipfile.ZipFile.read = None
    sys.path.clear()
    os.chdir("/tmp")
    return filename
