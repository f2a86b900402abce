"""Time and accuracy of `keenlens train`, beside two peers on five data sets.

    python benchmarks/classify.py DATA PEERS PEER_PYTHON

DATA has SET/train and SET/test for each set. PEERS has fastai_classify.py and probe_classify.py, and PEER_PYTHON
has their dependencies. Times are for training only, with weights downloaded and an empty feature cache: whole
processes for keenlens, report included, and the peers' own clocks.
"""

import sys
from pathlib import Path

from measuring import SETS, machine, measure, median_of, table, train_and_score


def main(data, peers, peer_python):
    def peer(name, train, test):
        return measure(peer_python, Path(peers, f"{name}_classify.py"), train, test).result

    print(machine())
    splits = {name: (Path(data, name, "train"), Path(data, name, "test")) for name in SETS}
    fastai = {}
    table("Set", "keenlens", "fastai", "Probe", "Against fastai", "Against the probe", header=True)
    for name, both in splits.items():
        ours = median_of(3, lambda _, both=both: train_and_score(*both))
        others = [fastai.setdefault(name, peer("fastai", *both)), peer("probe", *both)]
        table(
            name,
            ours,
            *(f"{other['seconds']:.1f} s, {other['accuracy']:.1%}" for other in others),
            *(f"{other['seconds'] / ours.seconds:.1f}x" for other in others),
        )

    table("Splits swapped", "keenlens", "Probe", header=True)
    for name, (train, test) in splits.items():
        table(name, f"{train_and_score(test, train).accuracy:.1%}", f"{peer('probe', test, train)['accuracy']:.1%}")

    table("ResNet-18", "Budget", "keenlens", "Of fastai's time", "Outside the network", header=True)
    for name, both in splits.items():
        budget = 0.3 * fastai[name]["seconds"]
        ours = train_and_score(*both, "--recipe", "finetune", "--minutes", budget / 60)
        table(name, f"{budget:.1f} s", ours, f"{ours.seconds / fastai[name]['seconds']:.0%}", ours.outside_network)


if __name__ == "__main__":
    main(*sys.argv[1:])
