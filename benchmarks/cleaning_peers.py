"""The peers of `cleaning.py`, with their default settings. Prints one line of JSON."""

import json
import sys


def cleanlab(path):
    import numpy as np
    from cleanlab.filter import find_label_issues
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    stored, found = np.load(path), []
    for labels in stored["labels"]:
        chances = cross_val_predict(
            LogisticRegression(max_iter=1000), stored["features"].astype("f"), labels, method="predict_proba"
        )
        found.append(find_label_issues(labels, chances, n_jobs=1).tolist())
    return found


def cleanvision(folder):
    from cleanvision import Imagelab

    lab = Imagelab(folder)
    lab.find_issues({"exact_duplicates": {}, "near_duplicates": {}}, n_jobs=1)
    return [one for kind in ("exact_duplicates", "near_duplicates") for one in lab.info[kind]["sets"]]


if __name__ == "__main__":
    print(json.dumps({"cleanlab": cleanlab, "cleanvision": cleanvision}[sys.argv[1]](sys.argv[2])))
