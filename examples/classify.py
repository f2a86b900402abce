"""Sort new photos with a classifier: python classify.py CLASS_FOLDERS NEW_PHOTOS"""

import sys

import keenlens

labelled, new = sys.argv[1:]
run = keenlens.train(labelled)
print(run.verdict)
for answer in keenlens.predict(run, new, copy_to="sorted"):
    print(answer.path, "unsure" if answer.unsure else answer.label)
