"""From a published corpus to a trained model, and on to the Hub again."""

import json
from hashlib import sha256

import pytest

from tsllm import pipelines
from tsllm.schemas.checkpoint import MODEL_FILES, TRAINED_STEPS_NAME, History, TrainedCorpus, TrainedPart, TrainedStage
from tsllm.schemas.errors import UserError
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.storage import locate

from sharing_support import contents, synthetic
from support import run_tsllm

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Use 'content=:DeprecationWarning")]


@pytest.fixture
def run(tmp_path):
    """The files of a model that was trained on one part with the given terms."""

    def write(terms="open"):
        folder = tmp_path / "run"
        (folder / "logs").mkdir(parents=True)
        (folder / "logs" / "events.my-laptop").write_text("private")
        trained = TrainedPart(name="wards", source="table", task="qa", licence="CC0", citation="", terms=terms)
        corpus = TrainedCorpus(sha256="0", holdout=[], parts=[trained])
        stage = TrainedStage(name="finetune", settings={}, corpus=corpus, finished=True, tokens=1500, steps=3)
        (folder / "training.json").write_text(History(backbone="org/base", stages=[stage]).model_dump_json())
        (folder / "config.json").write_text(json.dumps({"backbone": {"_name_or_path": str(tmp_path / "base")}}))
        (folder / "tokenizer.json").write_text('{"vocab": {"/usr/bin": 0}}')
        header = json.dumps({"w": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}}).encode()
        (folder / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + bytes(8))
        return folder

    return write


def test_what_was_published_is_a_source(hub, build):
    corpus = build(synthetic("next", 12))
    pipelines.publish(corpus, "lab/rows")
    again = build({"name": "taken", "source": {"kind": "corpus", "path": "hf://datasets/lab/rows"}}, out="again")
    assert contents(again) == contents(corpus)


def test_what_was_published_trains_and_the_published_model_loads(hub, build, tmp_path):
    pytest.importorskip("torch")
    corpus = build(synthetic("next", 120), synthetic("sums", 60, "foundations"))
    manifest = Manifest.read(locate(corpus))
    pipelines.publish(corpus, "lab/corpus")
    budgets = [f"--set=stages.{stage}.tokens=3000" for stage in ("codec", "align", "pretrain", "finetune")]
    trained = run_tsllm("train", "tiny", "--corpus", "hf://datasets/lab/corpus", "--out", tmp_path / "run", *budgets)
    assert trained.returncode == 0, trained.stderr
    *_, pretraining, last = History.read(locate(tmp_path / "run")).stages
    assert last.finished and last.corpus == TrainedCorpus.of(manifest).model_copy(update={"datasets": ["synthetic"]})
    assert last.validation["sums"]["text"] < pretraining.validation_before["sums"]["text"]

    pipelines.publish(tmp_path / "run", "lab/model")
    from tsllm.model import TsLLM

    arrived, own = (TsLLM.from_pretrained(name).state_dict() for name in ("lab/model", tmp_path / "run"))
    assert arrived.keys() == own.keys() and all(arrived[name].equal(own[name]) for name in own)
    assert not any(tmp_path.name.encode() in data for data in hub.repos["model", "lab/model"].files.values())


def test_a_model_goes_up_with_its_card_and_without_logs_or_paths(hub, run, tmp_path):
    folder = run()
    pipelines.publish(folder, "lab/model", public=True)
    files = hub.repos["model", "lab/model"].files
    assert files.keys() == {*MODEL_FILES, "README.md", ".gitattributes"}
    assert files["tokenizer.json"] == (folder / "tokenizer.json").read_bytes()
    assert tmp_path.name.encode() not in files["config.json"]
    card = files["README.md"].decode()
    assert 'base_model: "org/base"' in card and "| finetune | 1,500 | 3 |" in card and "| wards | qa | open |" in card
    assert pipelines.publish(folder, "lab/model", public=True).commits == 0


def test_a_model_of_restricted_data_is_never_public_and_private_only_on_the_users_word(hub, run):
    folder = run("restricted")
    with pytest.raises(UserError, match=r"restricted data \(wards\)"):
        pipelines.publish(folder, "lab/model", public=True, confirm=["wards"])
    with pytest.raises(UserError, match="--confirm wards"):
        pipelines.publish(folder, "lab/model")
    assert not hub.routes
    assert pipelines.publish(folder, "lab/model", confirm=["wards"]).commits == 1


def test_weights_that_are_cut_short_are_not_sent(hub, run):
    weights = run() / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1])
    with pytest.raises(UserError, match="cut short"):
        pipelines.publish(weights.parent, "lab/model")
    assert not hub.routes


def test_the_hashes_of_the_training_steps_go_and_leave_with_the_model(hub, run):
    folder = run()
    (folder / TRAINED_STEPS_NAME).write_bytes(b"hashes")
    (folder / "config.json").write_text(json.dumps({"sha256": {TRAINED_STEPS_NAME: sha256(b"hashes").hexdigest()}}))
    pipelines.publish(folder, "lab/model")
    files = hub.repos["model", "lab/model"].files
    assert files[TRAINED_STEPS_NAME] == b"hashes"
    assert json.loads(files["config.json"]) == json.loads((folder / "config.json").read_text())
    (folder / TRAINED_STEPS_NAME).unlink()
    with pytest.raises(UserError, match=r"is missing or damaged.*Nothing was sent"):
        pipelines.publish(folder, "lab/model")
    (folder / "config.json").write_text("{}")
    pipelines.publish(folder, "lab/model")
    assert TRAINED_STEPS_NAME not in hub.repos["model", "lab/model"].files
