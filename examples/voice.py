"""Draw a face that is typical of a voice: python voice.py TALKING_VIDEOS RECORDING"""

import sys

import keenlens

clips, recording = sys.argv[1:]
run = keenlens.train(clips)
print(run.verdict)
print("Drew", keenlens.predict(run, recording, out="face.png")[0].drawn)
