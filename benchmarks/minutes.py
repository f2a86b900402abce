"""What more time buys: `train --minutes 5` beside the default, and the classic lesson on one set.

    python benchmarks/minutes.py DATA

DATA has SET/train and SET/test for each set. Times are whole processes with an empty feature cache.
"""

import sys
from pathlib import Path

from measuring import SETS, machine, table, train_and_score


def main(data):
    print(machine())
    table("Set", "Default", "`--minutes 5`", "What shipped", "Outside the network", header=True)
    for name in SETS:
        both = Path(data, name, "train"), Path(data, name, "test")
        slow = train_and_score(*both, "--minutes", 5)
        settings = slow.run["settings"]
        shipped = ", ".join(f"{key} {settings[key]}" for key in ("network", "size", "zoom", "views") if key in settings)
        table(name, train_and_score(*both), slow, shipped, slow.outside_network)
    lesson = train_and_score(Path(data, "bears/train"), Path(data, "bears/test"), "--recipe", "resnet")
    errors = ", ".join(f"{point['error']:.1%}" for point in lesson.run["training"]["points"])
    print(f"\nbears, --recipe resnet: {lesson}; error rates {errors}; outside the network {lesson.outside_network}")


if __name__ == "__main__":
    main(*sys.argv[1:])
