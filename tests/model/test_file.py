import json

import numpy as np
import onnx
import pytest
from PIL import Image

import keenlens
from keenlens import ModelError, OutputError
from keenlens.model.run_folder import claim_run_folder
from keenlens.model.runtime import onnxruntime


def test_plain_onnxruntime_gives_predicts_answers(run, unseen):
    session = onnxruntime.InferenceSession(run.model)
    labels = json.loads(session.get_modelmeta().custom_metadata_map["labels"])
    for prediction in keenlens.predict(run, unseen):
        image = np.asarray(Image.open(prediction.path).convert("RGB"))
        label, probabilities, unsure = session.run(["label", "probabilities", "unsure"], {"image": image})
        assert (label, unsure) == (prediction.label, prediction.unsure)
        assert probabilities.tolist() == pytest.approx([prediction.probabilities[name] for name in labels], abs=1e-3)


def test_model_file_is_valid_onnx(run):
    onnx.checker.check_model(run.model, full_check=True)
    assert keenlens.load(run.model).labels == ("flower", "gear", "leaf", "star")


def test_newer_format_is_refused(run, tmp_path):
    model = onnx.load(run.model)
    next(entry for entry in model.metadata_props if entry.key == "keenlens_format").value = "99"
    onnx.save(model, tmp_path / "new.onnx")
    with pytest.raises(ModelError, match="newer keenlens"):
        keenlens.load(tmp_path / "new.onnx")


def test_model_that_names_another_file_is_refused_even_in_a_subgraph(run, tmp_path):
    model = onnx.load(run.model)
    tensor = onnx.TensorProto(name="secret", data_type=2, dims=[4], data_location=onnx.TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="notes.txt")
    branch = onnx.helper.make_graph([], "branch", [], [], [tensor])
    model.graph.node.append(onnx.helper.make_node("If", ["unsure"], [], then_branch=branch, else_branch=branch))
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(ModelError, match="refers to other files"):
        keenlens.load(tmp_path)


def test_truncated_model_is_called_damaged(run, tmp_path):
    (tmp_path / "model.onnx").write_bytes(run.model.read_bytes()[:100_000])
    with pytest.raises(ModelError, match="damaged"):
        keenlens.load(tmp_path)


def test_deeply_nested_metadata_is_called_damaged(run, tmp_path):
    model = onnx.load(run.model)
    next(entry for entry in model.metadata_props if entry.key == "labels").value = "[" * 1_000_000
    onnx.save(model, tmp_path / "model.onnx")
    with pytest.raises(ModelError, match="damaged"):
        keenlens.load(tmp_path)


def test_finished_run_is_only_overwritten_when_asked(drawn):
    first = keenlens.train(drawn, out="run")
    with pytest.raises(OutputError, match="holds a finished run"):
        keenlens.train(drawn, out="run")
    assert keenlens.train(drawn, out="run", overwrite=True).scores == first.scores


def test_a_folder_of_other_files_is_never_taken_for_a_run(shapes):
    with pytest.raises(OutputError, match="is not a run"):
        keenlens.train(shapes, out=shapes, overwrite=True)


def test_two_jobs_cannot_share_a_run_folder(drawn):
    with claim_run_folder("run", "run"), pytest.raises(OutputError, match="another job"):
        keenlens.train(drawn, out="run")
