"""List what is in a pile of unlabelled pictures: python discover.py PILE"""

import sys

import keenlens

found = keenlens.discover(sys.argv[1])
print(found.verdict)
for concept in found.concepts[:10]:
    print(f"Concept {concept.number}: {concept.pictures} pictures, such as {concept.strongest[0]}")
