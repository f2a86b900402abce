"""Place points on new pictures or a video: python points.py LABELS NEW MINUTES"""

import sys

import keenlens

labels, new, minutes = sys.argv[1:]
run = keenlens.train(labels, minutes=float(minutes))
print(run.verdict)
placed = keenlens.predict(run, new, out="points.csv", draw="drawn")
print(dict(zip(placed.names, placed[0].points.round(1).tolist(), strict=True)))
