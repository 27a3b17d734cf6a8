import tempfile
from pathlib import Path

from huggingface_hub import HfApi, InferenceClient, hf_hub_download


def reply(request):
    if request.path.startswith("/api/models"):
        return {"id": "team/model", "sha": "a" * 40, "tags": ["text"], "siblings": [{"rfilename": "config.json"}]}
    if request.path.endswith("config.json"):
        return '{"layers": 2}', {"ETag": '"e1"', "X-Repo-Commit": "a" * 40}
    return [[{"label": request.json["inputs"], "score": 0.5}]]


def call(given):
    model = HfApi(given.url, token="token").model_info("team/model")
    labels = InferenceClient(f"{given.url}/classify", token="token").text_classification("très bien")
    with tempfile.TemporaryDirectory() as cache:
        file = hf_hub_download("team/model", "config.json", endpoint=given.url, cache_dir=cache, token="token")
        return model.sha, model.tags, model.siblings, labels, Path(file).read_text()
