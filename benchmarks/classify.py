"""Time and accuracy of `keenlens train`, beside two peers on five data sets.

    python benchmarks/classify.py DATA PEERS PEER_PYTHON

DATA has SET/train and SET/test for each set. PEERS has fastai_classify.py and probe_classify.py, and PEER_PYTHON
has their dependencies. Times are for training only, with weights downloaded and an empty feature cache: the
median of three whole processes for keenlens, report included, and the peers' own clocks.
"""

import sys
import tempfile
from pathlib import Path

from measuring import SETS, keenlens, machine, measure, median_of, table


def main(data, peers, peer_python):
    print(machine())
    table("Set", "keenlens", "fastai", "Probe", "Against fastai", "Against the probe", header=True)
    for name in SETS:
        train, test = Path(data, name, "train"), Path(data, name, "test")
        with tempfile.TemporaryDirectory() as scratch:
            ours = median_of(
                3,
                lambda run, train=train: keenlens(
                    "train", train, "--out", f"{scratch}/{run}", cache=f"{scratch}/cache{run}"
                ),
            )
            accuracy = keenlens("evaluate", f"{scratch}/0", test).result["scores"]["accuracy"]["value"]
        others = [
            measure(peer_python, Path(peers, f"{peer}_classify.py"), train, test).result for peer in ("fastai", "probe")
        ]
        table(
            name,
            f"{ours.seconds:.1f} s, {accuracy:.1%}",
            *(f"{other['seconds']:.0f} s, {other['accuracy']:.1%}" for other in others),
            *(f"{other['seconds'] / ours.seconds:.1f}x" for other in others),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
