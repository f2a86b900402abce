"""The only importer of ONNX Runtime, so that its telemetry is always off."""

import os

import numpy as np
import onnx

from keenlens.errors import ModelError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

# For a program that had imported ONNX Runtime before the variable was set.
onnxruntime.disable_telemetry_events()


class Session:
    """A graph that runs on the calling thread, and many threads may call it at once. `name` is for errors."""

    def __init__(self, model: onnx.ModelProto, name: object = "The network") -> None:
        self._name = name
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        # Memory plans are kept for each input shape, and pictures come in endless shapes.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [value.name for value in model.graph.input]
        self.outputs = [output.name for output in model.graph.output]

    def run(self, *values: np.ndarray) -> dict[str, np.ndarray]:
        try:
            results = self._session.run(None, dict(zip(self._inputs, values, strict=True)))
        except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
            raise ModelError(f"{self._name}: failed to run ({error}). Copy it again, or train again.") from error
        return dict(zip(self.outputs, results, strict=True))
