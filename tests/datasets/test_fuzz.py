"""A damaged label file is read, or refused with a message."""

from contextlib import suppress
from pathlib import Path

import pytest
from drawing import encoded, scene, touch
from hypothesis import given
from hypothesis import strategies as st

import keenlens

NAMESPACE = 'xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"'
SAMPLES = {
    "classes.csv": "path,label,split,group\na.jpg,x,train,1\nb.jpg,y;x,test,2\n",
    "clips.csv": "audio,face,speaker,sex,split\na.wav,a.jpg,Ann,f,train\nb.mp4,,Bo,m,test\n",
    "avspeech.csv": "b,1.5,4,0.5,0.5\nb,8,12,0.1,0.9\n",
    "paddle.txt": 'a.jpg\t[{"transcription": "hi", "points": [[0, 0], [9, 0], [9, 9]]}]\n["a.jpg","b.jpg"]\tho\n',
    "a.xml": f'<PcGts {NAMESPACE}><Page imageFilename="a.jpg" imageWidth="32" imageHeight="24"><TextLine id="1">'
    '<Coords points="0,0 9,0 9,9"/><TextEquiv><Unicode>hi</Unicode></TextEquiv></TextLine></Page></PcGts>',
    "b.xml": "<alto><Description><sourceImageInformation><fileName>b.jpg</fileName></sourceImageInformation>"
    '</Description><Page WIDTH="32" HEIGHT="24"><TextLine ID="1" HPOS="0" VPOS="0" WIDTH="9" HEIGHT="9">'
    '<String CONTENT="hi"/></TextLine></Page></alto>',
}
PIECES = [
    "",
    ",",
    ";",
    "\t",
    "\n",
    '"',
    "[",
    "]",
    "{",
    "<",
    ">",
    "\0",
    "nan",
    "-1",
    "1e999",
    "9" * 5000,
    "/",
    "..",
    "é",
]
edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 8), st.sampled_from(PIECES)), min_size=1, max_size=3)


@pytest.mark.parametrize("name", SAMPLES)
@given(edits)
def test_any_edit_gives_samples_or_a_message(name, edits):
    if not Path("set").exists():
        for picture in ("a.jpg", "b.jpg"):
            (touch(Path("set"), "a.wav", "b.mp4") / picture).write_bytes(encoded(scene(0, (32, 24))))
        Path("set", name).write_text(SAMPLES[name], encoding="utf-8")
        assert len(keenlens.read(Path("set", name)))
    text = SAMPLES[name]
    for share, cut, piece in edits:
        text = text[: (place := round(share * len(text)))] + piece + text[place + cut :]
    Path("set", name).write_text(text, encoding="utf-8")
    for source in (Path("set"), Path("set", name)):
        with suppress(keenlens.KeenlensError):
            assert all(Path(row["path"]).exists() for row in keenlens.read(source).rows())
