import pytest
from drawing import touch

from keenlens import DataError
from keenlens.datasets.voice import read_clips
from keenlens.tasks import infer_task


@pytest.mark.parametrize(
    "text",
    [
        "audio,face,speaker\nsé t/a.wav,sé t/a.jpg,Ann\nsé t/b.wav,sé t/b.jpg,Bo",
        "\ufeffOur clips\r\n\r\nSpeaker;FACE;Audio\r\nAnn;sé t\\A.JPG;sé t\\a.wav\r\n;;\r\n"
        "Bo;sé t\\b.jpg;sé t\\b.wav\r\n",
        "sé t/a.wav\tsé t/a.jpg\tAnn\nsé t/b.wav\tsé t/b.jpg\tBo",
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, text):
    touch(tmp_path, *(f"sé t/{name}.{kind}" for name in "ab" for kind in ("wav", "jpg")))
    (tmp_path / "clips.csv").write_text(text, encoding="utf-8", newline="")
    assert infer_task(tmp_path, None) == "voice"
    clips = read_clips(tmp_path).clips
    assert [(one.path.name, one.face.name, one.speaker) for one in clips] == [
        ("a.wav", "a.jpg", "Ann"),
        ("b.wav", "b.jpg", "Bo"),
    ]


def test_avspeechs_list_finds_whole_and_cut_videos(tmp_path):
    touch(tmp_path, "v/A talk [abc-123].webm", "v/xyz_30.000000_36.000000.mp4")
    (tmp_path / "avspeech_test.csv").write_text("abc-123;12,5;18;0,4;0,3\nxyz;30.0;36.0;0.5;0.5\ngone;1;5;0;0\n")
    assert infer_task(tmp_path, None) == "voice"
    labels = read_clips(tmp_path)
    whole, cut = labels.clips
    assert (whole.start, whole.seconds, whole.centre, whole.split, cut.start) == (12.5, 5.5, (0.4, 0.3), "test", 0)
    assert "1 of its rows" in labels.skipped[0].reason


@pytest.mark.parametrize(
    ("names", "speakers"),
    [
        (["train/a/1.mp4", "train/b/1.mp4", "train/c/1.mp4", "test/d/x/1.mp4"], {"a", "b", "c", "d"}),
        (["a_1.mp4", "A_2.mp4", "b-1.mp4", "c (2).mp4", "d.mp4"], {"a", "b", "c", "d"}),
        ([f"VID_{number}.mp4" for number in range(6)], {""}),
    ],
)
def test_speakers_are_told_by_folder_or_by_name(tmp_path, names, speakers):
    assert {clip.speaker for clip in read_clips(touch(tmp_path, *names)).clips} == speakers


def test_stray_videos_among_class_folders_do_not_make_a_voice_model(tmp_path):
    assert infer_task(touch(tmp_path, "cat/1.jpg", "dog/1.jpg", "dog/1.mov", "dog/2.mov"), None) == "classify"


def test_recordings_without_faces_are_refused_with_the_remedy(tmp_path):
    with pytest.raises(DataError, match='"audio", "face" and "speaker"'):
        read_clips(touch(tmp_path, "a.wav", "b.wav"))
