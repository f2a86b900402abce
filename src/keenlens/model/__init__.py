"""The ONNX file and the run folder: write, load, run."""
