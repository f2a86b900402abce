"""Each recipe on the GPU and on the same machine's processor: the whole command, its loop alone, and its score.

    python benchmarks/gpu.py DATA [JOB...]

The frozen features are cached first, as they are computed on the processor either way.
"""

import os
import sys
import tempfile
from pathlib import Path

import torch
from measuring import keenlens, machine, table

# The command, its data, its options and its score.
JOBS = {
    "finetune": ("train", "classify/bears", "--recipe finetune", "accuracy"),
    "resnet": ("train", "classify/bears", "--recipe resnet", "accuracy"),
    "points": ("train", "points/300w", "", "nme"),
    "text": ("train", "text/book-1476", "", "cer"),
    "rica": ("discover", "discover/unlabelled", "--recipe rica", None),
    "speech2face": ("train", "voice/avspeech", "--recipe speech2face --set seconds=3", "match"),
}


def cell(data, scratch, job, device):
    command, source, options, score = JOBS[job]
    os.environ["KEENLENS_DEVICE"] = device
    run = keenlens(command, data / source, *options.split(), "--out", scratch / "run", "--overwrite", cache=scratch)
    loop = run.result["training"]
    assert loop["hardware"].startswith(device)
    figure = f"{run.result['scores'][score]['value']:.2%}" if score else f"{loop['points'][-1]['validation_loss']:.4g}"
    return f"{run.seconds:.1f} s, {loop['seconds']:.1f} s, {score or 'loss'} {figure}"


if __name__ == "__main__":
    print(f"{machine()}; {torch.cuda.get_device_name()}; PyTorch {torch.__version__}")
    table("Job", "GPU", "Processor", header=True)
    with tempfile.TemporaryDirectory() as folder:
        for job in sys.argv[2:] or JOBS:
            cells = [cell(Path(sys.argv[1]), Path(folder), job, device) for device in ("cuda", "cuda", "cpu")]
            table(job, *cells[1:])
