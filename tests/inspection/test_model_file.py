import json
import pickle
import subprocess
import sys

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from inspection.card import read_card
from inspection.errors import InputError
from inspection.model import Model
from inspection.networks import backbone


@pytest.fixture
def altered(bogie_model_file, tmp_path):
    def alter(change=lambda card, weights: None, version="1"):
        with safe_open(bogie_model_file, "pt") as file:
            card = json.loads(file.metadata()["card"])
        weights = load_file(bogie_model_file)
        change(card, weights)
        save_file(weights, tmp_path / "altered", {"wheeltapper_format": version, "card": json.dumps(card)})
        return tmp_path / "altered"

    return alter


def test_a_model_loads_without_the_hub_and_saves_as_it_was(bogie_model_file, tmp_path, monkeypatch):
    monkeypatch.setenv(backbone.FOLDER_VARIABLE, str(tmp_path))
    Model.load(bogie_model_file).save(tmp_path / "copy")
    assert read_card(tmp_path / "copy") == read_card(bogie_model_file)
    torch.testing.assert_close(load_file(tmp_path / "copy"), load_file(bogie_model_file), rtol=0, atol=0)
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]


def test_reading_a_card_or_a_picture_needs_no_torch_and_telemetry_is_off(bogie_model_file):
    script = (
        "import os, pathlib, sys, inspection.images, inspection.card as c; c.read_card(pathlib.Path(sys.argv[1]));"
        "print('torch' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'], os.environ['HF_HUB_DISABLE_TELEMETRY'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, bogie_model_file], text=True) == "False 1 1\n"


@pytest.mark.parametrize("data", [b"", b"text", pickle.dumps({"weights": 1}), None], ids=str)
def test_other_files_are_refused(bogie_model_file, tmp_path, data):
    (tmp_path / "model").write_bytes(bogie_model_file.read_bytes()[:-10] if data is None else data)
    with pytest.raises(InputError, match="not a model file"):
        read_card(tmp_path / "model")


def test_plain_weights_and_other_formats_are_named(altered, tmp_path):
    save_file({"weight": torch.zeros(1)}, tmp_path / "weights")
    with pytest.raises(InputError, match="not a Wheeltapper model"):
        read_card(tmp_path / "weights")
    with pytest.raises(InputError, match="format 2"):
        read_card(altered(version="2"))


@pytest.mark.parametrize(
    "change",
    [
        lambda card, weights: card.update(task="os:system"),
        lambda card, weights: card.update(task="trough"),
        lambda card, weights: card.update(labels={"stone": "yes"}),
        lambda card, weights: card.update(quality={}),
        lambda card, weights: card.pop("calibration"),
        lambda card, weights: card["calibration"].update(threshold=float("nan")),
        lambda card, weights: card["calibration"].update(threshold="1"),
        lambda card, weights: card["calibration"].update(floor=99),
        lambda card, weights: card["settings"].update(tile=[32_000_000, 512]),
        lambda card, weights: card["settings"].update(heads=10**9),
        lambda card, weights: card["settings"].update(typical=[]),
        lambda card, weights: weights.pop("1.memory"),
        lambda card, weights: weights.update({"1.memory": torch.zeros(152, 0)}),
        lambda card, weights: weights.update({"1.memory": weights["1.memory"] * float("nan")}),
    ],
)
def test_a_damaged_model_is_refused_with_its_name(altered, change):
    with pytest.raises(InputError, match="altered"):
        Model.load(altered(change))


def test_an_offline_depot_teaches_from_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv(backbone.FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(InputError, match=f"{backbone.MOBILENET}.safetensors is missing"):
        backbone.Backbone(backbone.MOBILENET, [8], pretrained=True)
    own = backbone.create(backbone.MOBILENET, pretrained=False).state_dict()
    save_file(own, tmp_path / f"{backbone.MOBILENET}.safetensors")
    loaded = backbone.Backbone(backbone.MOBILENET, [8], pretrained=True)
    assert torch.equal(loaded.network.conv_stem.weight, own["conv_stem.weight"])


def test_a_model_file_cannot_name_a_backbone_to_fetch():
    with pytest.raises(InputError, match="not a known backbone"):
        backbone.create("hf-hub:someone/something", pretrained=False)
