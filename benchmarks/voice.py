"""Voices to faces: the default's scores and times, the paper's published faces, and the ablations.

    python benchmarks/voice.py DATA WORK default|paper|languages|ablations

DATA holds `voice/`. `default` leaves its run in WORK for the next two. `languages` needs espeak-ng.
"""

import csv
import subprocess
import sys
import wave
from itertools import combinations
from pathlib import Path

import numpy as np
from measuring import keenlens, machine, median_of, table
from PIL import Image

from keenlens.media.sound import RATE
from keenlens.model.file import open_graph, open_model
from keenlens.tasks.voice.exam import compare_proportions
from keenlens.tasks.voice.landmarks import open_landmarker
from keenlens.tasks.voice.portraits import SIDE, portrait_of
from keenlens.tasks.voice.ranks import Ranks
from keenlens.tasks.voice.rooms import rerecord
from keenlens.tasks.voice.shapes import Frontal
from keenlens.tasks.voice.speech import load_speech

KINDS = ("match", "top_1", "top_2", "top_5", "top_10")
SENTENCES = {
    "en-us": "The river was high that spring, and nobody in the village could remember a colder morning.",
    "en-gb-scotland": "The river was high that spring, and nobody in the village could remember a colder morning.",
    "de": "Der Fluss stand in jenem Frühling hoch, und niemand im Dorf kannte einen kälteren Morgen.",
    "hi": "उस वसंत में नदी बहुत ऊँची थी, और गाँव में किसी को इससे ठंडी सुबह याद नहीं थी।",
}


def show(name, scores):
    table(
        name,
        "{value:.1%} ({low:.0%} to {high:.0%})".format(**scores["match"]),
        *(f"{scores[kind]['value']:.1%}" for kind in KINDS[1:]),
    )


def test_clips(data):
    with (data / "voice/avspeech/test.csv").open() as rows:
        return [
            {**row, **{key: data / "voice/avspeech" / row[key] for key in ("audio", "face")}}
            for row in csv.DictReader(rows)
        ]


def rewritten(clips, folder, change):
    """A table of the `clips`, with `change` applied to each sound."""
    folder.mkdir(exist_ok=True)
    for number, clip in enumerate(clips):
        with wave.open(str(folder / f"{number}.wav"), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            sound = change(load_speech(clip["audio"]).sound, np.random.default_rng(number))
            file.writeframes((30000 * sound / np.abs(sound).max()).astype("<i2"))
    rows = (f"{number}.wav,{clip['face'].absolute()},{clip['speaker']}" for number, clip in enumerate(clips))
    (folder / "clips.csv").write_text("\n".join(["audio,face,speaker", *rows]))
    return folder


def default(data, work):
    run, clips = work / "default", test_clips(data)
    for cache in ("empty", "filled"):
        trained = keenlens("train", data / "voice/avspeech", "--out", run, "--overwrite", cache=work / "cache")
        print(f"With the cache {cache}: {trained.seconds:.0f} s, {trained.megabytes:.0f} MB")
    result = trained.result
    print(
        result["inputs"]["used"],
        "used,",
        len(result["inputs"]["skipped"]),
        "skipped;",
        result["scores"]["nearer_than_mean"],
    )
    print({name: round(one["value"], 2) for name, one in result["proportions"].items()})
    one = median_of(5, lambda number: keenlens("predict", run, clips[number]["audio"], "--out", work / "face.png"))
    print(f"One recording to a face: {one.seconds:.2f} s")
    table("", *KINDS, header=True)
    show("Test speakers", result["scores"])
    table("Chance", *(f"{result['chance'][kind]:.1%}" for kind in KINDS))
    long = [clip for clip in clips if load_speech(clip["audio"]).seconds > 5.5]
    for name, source in {
        "In made-up rooms": rewritten(clips, work / "rooms", rerecord),
        f"The {len(long)} clips of 6 s": rewritten(long, work / "long", lambda sound, _: sound),
        "Other videos": data / "voice/videos",
    }.items():
        scored = keenlens("evaluate", run, source, cache=work / "cache").result
        show(name, scored["scores"])
        if "6 s" in name:
            show("Their first 3 s", scored["first_3_seconds"]["scores"])


def paper(data, work):
    """Only pictures are published, so both sides' drawn faces go through the landmarks and the face network."""
    published = {path.stem: path for path in (data / "voice/avspeech/paper_output").iterdir()}
    clips = [clip for clip in test_clips(data) if clip["audio"].stem in published]
    landmarker, network, model = (
        open_landmarker(None),
        open_graph(work / "default/face.onnx"),
        open_model(work / "default"),
    )
    pictures = {
        "true": [Image.open(clip["face"]).convert("RGB") for clip in clips],
        "The paper": [Image.open(published[clip["audio"].stem]).convert("RGB") for clip in clips],
        "keenlens": [
            Image.fromarray(model.session.run(load_speech(clip["audio"]).sound)["face"][:SIDE]) for clip in clips
        ],
    }
    rows = [row for row in range(len(clips)) if all(len(landmarker(own[row])) == 1 for own in pictures.values())]
    portraits = {name: [portrait_of(own[row], landmarker) for row in rows] for name, own in pictures.items()}
    features = {
        name: np.array([network.run(one.pixels)["features"].ravel() for one in own], float)
        for name, own in portraits.items()
    }
    speakers, true = (
        np.unique([clips[row]["speaker"] for row in rows], return_inverse=True)[1],
        [one.landmarks for one in portraits["true"]],
    )
    table(f"{len(rows)} clips", *KINDS, "Mean correlation of proportions", header=True)
    for name in ("The paper", "keenlens"):
        # Each side has its own style of drawing, which centring removes.
        scores = Ranks.of(*(features[one] - features[one].mean(0) for one in (name, "true")), speakers).scores()
        shapes = [Frontal.fit(true).pose(one.landmarks).shape for one in portraits[name]]
        correlation = np.mean([one["value"] for one in compare_proportions(shapes, true, speakers).values()])
        table(name, scores["match"], *(f"{scores[kind].value:.1%}" for kind in KINDS[1:]), f"{correlation:.2f}")


def languages(_, work):
    """Mean differences between drawn faces in grey levels. The speech is synthetic."""
    model, faces, voices = open_model(work / "default"), {}, ("m1", "m3", "m7", "f1", "f2", "f4")
    for voice in voices:
        for language, text in (
            *SENTENCES.items(),
            ("en-us ", "Seven boats went out before dawn, and all came home by the time that the market had opened."),
        ):
            subprocess.run(
                ["espeak-ng", "-v", f"{language.strip()}+{voice}", "-w", work / "speech.wav", text], check=True
            )
            faces[voice, language] = model.session.run(load_speech(work / "speech.wav").sound)["face"]
    Image.fromarray(np.vstack([np.hstack([faces[voice, one] for one in SENTENCES]) for voice in voices])).save(
        work / "languages.png"
    )
    pairs = {
        f"One voice, {one.strip()} against en-us": [((voice, "en-us"), (voice, one)) for voice in voices]
        for one in ("en-us ", *list(SENTENCES)[1:])
    }
    pairs["Two voices, one sentence"] = [
        ((first, "en-us"), (second, "en-us")) for first, second in combinations(voices, 2)
    ]
    table("", "Difference", header=True)
    for name, compared in pairs.items():
        table(
            name,
            f"{np.mean([np.abs(faces[a].astype(int) - faces[b])[64:192, 80:176].mean() for a, b in compared]):.1f}",
        )


def ablations(data, work):
    table("Run", *KINDS, header=True)
    for name, swept in (("loss", "loss=full,pixel"), ("normalisation", "batch_norm=false")):
        options = ("--recipe", "speech2face", "--set", "seconds=3", "--set", swept, "--out", work / name, "--overwrite")
        trained = keenlens("train", data / "voice/avspeech", *options, cache=work / "cache")
        print(f"{swept}: {trained.seconds:.0f} s")
    runs = (work / "loss/loss=full", work / "loss/loss=pixel", work / "normalisation")
    comparison = keenlens("compare", *runs, "--out", work / "comparison", "--overwrite").result
    for run in comparison["runs"]:
        show(run["name"], run["scores"])
    print(comparison["differences"])


if __name__ == "__main__":
    print(machine())
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    {job.__name__: job for job in (default, paper, languages, ablations)}[sys.argv[3]](
        Path(sys.argv[1]), Path(sys.argv[2])
    )
