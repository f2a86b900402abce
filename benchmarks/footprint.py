"""The size and declared licence of everything that keenlens, or one of its extras, installs.

python benchmarks/footprint.py [EXTRA]
"""

import sys
from importlib.metadata import distribution

from measuring import table
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def needed(name, extras, found):
    found[canonicalize_name(name)] = distribution(name)
    for one in map(Requirement, distribution(name).requires or ()):
        wanted = not one.marker or any(one.marker.evaluate({"extra": extra}) for extra in ("", *extras))
        if wanted and (canonicalize_name(one.name) not in found or one.extras):
            needed(one.name, one.extras, found)
    return found


def licence(metadata):
    classified = [one.rpartition(":: ")[2] for one in metadata.get_all("Classifier", []) if one.startswith("License")]
    return metadata.get("License-Expression") or ", ".join(classified) or metadata.get("License", "")[:60]


if __name__ == "__main__":
    base, total = needed("keenlens", (), {}), 0
    table("Package", "Megabytes", "Licence", "Bundled libraries", header=True)
    for name, package in sorted(needed("keenlens", sys.argv[1:], {}).items()):
        if name not in base or not sys.argv[1:]:
            total += (size := sum(file.locate().stat().st_size for file in package.files if file.locate().exists()))
            bundled = {
                file.name.split("-")[0].split(".")[0] for file in package.files if file.parts[0].endswith(".libs")
            }
            table(name, f"{size / 1e6:.0f}", licence(package.metadata), " ".join(sorted(bundled)))
    print(f"{total / 1e6:.0f} MB")
