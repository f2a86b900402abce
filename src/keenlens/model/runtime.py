"""The only importer of ONNX Runtime, so that its telemetry is always off."""

import os

import numpy as np
import onnx

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

# For a program that had imported ONNX Runtime before the variable was set.
onnxruntime.disable_telemetry_events()


class Session:
    """A graph that runs on the calling thread, and many threads may call it at once."""

    def __init__(self, model: onnx.ModelProto) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        # Memory plans are kept for each input shape, and pictures come in endless shapes.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [value.name for value in model.graph.input]
        self._outputs = [output.name for output in model.graph.output]

    def run(self, *values: np.ndarray) -> dict[str, np.ndarray]:
        results = self._session.run(None, dict(zip(self._inputs, values, strict=True)))
        return dict(zip(self._outputs, results, strict=True))
