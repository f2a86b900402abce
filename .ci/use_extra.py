"""Use one extra, beside the demo's run."""

import sys
from pathlib import Path

import keenlens

extra, pictures = sys.argv[1], Path("demo/pictures")
if extra == "heic":
    import pillow_heif
    from PIL import Image

    pillow_heif.from_pillow(Image.open(pictures / "star/star-00.jpg")).save("star.heic")
    assert keenlens.predict("demo", "star.heic")[0].label == "star"
elif extra == "faces":
    assert keenlens.discover(pictures).faces
elif extra == "torch":
    assert keenlens.train(pictures, settings={"size": 32, "epochs": 1}).scores
else:
    import talking

    if extra == "video":
        talking.record(Path("film.mp4"), talking.voice(0, 0), codec="aac", frames=[talking.face(0, 0)] * 4)
        assert not keenlens.discover(["film.mp4", pictures]).inputs.skipped
    else:
        run = keenlens.train(talking.write_table(Path("talks"), 8))
        assert keenlens.predict(run, "talks/sounds/0.wav", out="face.png")[0].drawn.exists()
