"""Read scans with a reader for their type: python text.py TRANSCRIBED_LINES SCANS MINUTES"""

import sys

import keenlens

lines, scans, minutes = sys.argv[1:]
run = keenlens.train(lines, minutes=float(minutes))
print(run.verdict)
for line in keenlens.predict(run, scans, out="transcripts"):
    print(f"{line.confidence:.0%}", line.text)
