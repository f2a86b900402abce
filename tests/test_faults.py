"""Full disks, damaged caches, jobs at once, hostile inputs and outside connections."""

import json
import os
import random
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import onnx
import pytest
from drawing import contents, encoded, python, scene

import keenlens

resource = pytest.importorskip("resource")


def limited(limit, amount, *arguments):
    """The command, under one of the system's limits."""
    code = (
        f"import resource; resource.setrlimit(resource.{limit}, ({amount},) * 2); from keenlens.cli import main; main()"
    )
    return python("-c", code, *arguments)


@pytest.mark.parametrize("room", [10, 5_000_000])
def test_a_full_disk_is_named_and_a_rerun_recovers(drawn, run, room):
    failed = limited("RLIMIT_FSIZE", room, "train", drawn, "--out", "run")
    assert failed.returncode == 1 and "cannot be written" in failed.stderr and "Traceback" not in failed.stderr
    assert not [
        path for path in Path().rglob("*") if path.name in ("metrics.json", "model.onnx") or "partial" in path.name
    ]
    assert keenlens.train(drawn, out="run").scores == run.scores


def test_a_full_disk_while_overwriting_keeps_the_old_model(drawn):
    before = keenlens.train(drawn, out="run").model.read_bytes()
    assert limited("RLIMIT_FSIZE", 5_000_000, "train", drawn, "--out", "run", "--overwrite").returncode == 1
    assert Path("run/model.onnx").read_bytes() == before and keenlens.load("run").task == "classify"


@pytest.mark.parametrize("damage", ["cut short", "overwritten", "flipped"])
def test_a_damaged_cache_changes_no_score(drawn, run, tmp_path, monkeypatch, damage):
    (file,) = Path(os.environ["KEENLENS_CACHE"]).glob("*.sqlite")
    content, chance = bytearray(file.read_bytes()), random.Random(0)
    for place in chance.sample(range(100, len(content)), len(content) // 5000) if damage == "flipped" else ():
        content[place] ^= 0xFF
    damaged = {"cut short": content[: len(content) // 2], "overwritten": chance.randbytes(9000), "flipped": content}
    (tmp_path / file.name).write_bytes(damaged[damage])
    monkeypatch.setenv("KEENLENS_CACHE", str(tmp_path))
    assert keenlens.train(drawn).scores == run.scores


def test_two_jobs_at_once_share_a_cache_and_get_their_own_folders(drawn, run, tmp_path, monkeypatch):
    monkeypatch.setenv("KEENLENS_CACHE", str(tmp_path / "cache"))
    before, command = contents(drawn), [sys.executable, "-m", "keenlens", "train", drawn, "--json"]
    jobs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) for _ in range(2)]
    results = [json.loads(job.communicate()[0]) for job in jobs]
    assert {one["run"] for one in results} == {"runs/shapes", "runs/shapes-2"} and contents(drawn) == before
    assert all(one["scores"] == run.to_dict()["scores"] for one in results)


def test_what_a_killed_job_left_half_written_is_swept_away(drawn):
    keenlens.check(drawn, out="run")
    (leftover := Path("run/.keenlens-0123456789ab.partial")).write_bytes(b"x")
    keenlens.check(drawn, out="run", overwrite=True)
    assert not leftover.exists()


def pixel_bomb():
    head = b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 8, 2, 0, 0, 0)
    small = encoded(scene(0))
    return small[:12] + head + struct.pack(">I", zlib.crc32(head)) + small[33:]


def laughs(line):
    return "".join(line(number) for number in range(1, 30))


ENTITIES = '<!ENTITY e0 "ha">' + laughs(lambda n: f'<!ENTITY e{n} "{f"&e{n - 1};" * 9}">')
ALIASES = "a0: &a0 [1]\n" + laughs(lambda n: f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n")
MERGES = "a0: &a0 {k: 1}\n" + laughs(lambda n: f"a{n}: &a{n} {{<<: [{f'*a{n - 1},' * 9}]}}\n")
HOSTILE = {
    "bomb.png": pixel_bomb,
    "entities.xml": lambda: f'<!DOCTYPE d [{ENTITIES}]><dataset><part name="&e29;"/></dataset>'.encode(),
    "page-entities.xml": lambda: f"<!DOCTYPE d [{ENTITIES}]><PcGts><TextLine>&e29;</TextLine></PcGts>".encode(),
    "deep.xml": lambda: b"<dataset>" + b"<part >" * 200_000 + b"</part>" * 200_000 + b"</dataset>",
    "deep-page.xml": lambda: b"<PcGts>" + b"<TextLine>" * 100_000 + b"</TextLine>" * 100_000 + b"</PcGts>",
    "deep.json": lambda: b'{"keypoints":1,"images":1,"annotations":' + b"[" * 10**6,
    "deep.yaml": lambda: b"kpt_shape: " + b"[" * 10**5,
    "aliases.yaml": lambda: f"{ALIASES}kpt_shape: *a29".encode(),
    "merges.yaml": lambda: f"{MERGES}kpt_shape: *a29".encode(),
    "long-cell.csv": lambda: b"path,label\n" + b"x" * 10**7,
}


def test_hostile_and_endless_inputs_are_refused_under_a_memory_cap(run, tmp_path):
    for name, make in HOSTILE.items():
        (tmp_path / name).write_bytes(make())
    for name in ("endless.csv", "endless.json", "endless.jpg", "endless.mp4", "endless.pdf"):
        (tmp_path / name).symlink_to("/dev/zero")
        os.mkfifo(tmp_path / f"pipe-{name}")
    code = """
import resource, sys, keenlens
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
model = keenlens.load(sys.argv[1])
for path in sys.argv[2:]:
    for job in (keenlens.train, model.predict, lambda path: keenlens.fetch(path, out="fetched")):
        try:
            print("accepted", path) if getattr(job(path), "saved", 1) else None
        except keenlens.KeenlensError:
            pass
"""
    finished = python("-c", code, run.folder, *tmp_path.iterdir())
    assert (finished.returncode, finished.stdout) == (0, ""), finished.stderr


@pytest.mark.parametrize(
    ("key", "value"), [("labels", "7"), ("labels", "[[]]"), ("least_side", "0"), ("task", "voice")]
)
def test_a_strangers_model_with_false_metadata_is_refused(run, key, value):
    model = onnx.load(run.model)
    next(entry for entry in model.metadata_props if entry.key == key).value = value
    onnx.save(model, "strange.onnx")
    with pytest.raises(keenlens.ModelError, match="damaged"):
        keenlens.load("strange.onnx")


@pytest.mark.parametrize(("operator", "domain"), [("PyOp", "ai.onnx.contrib"), ("EPContext", "com.microsoft")])
def test_a_strangers_model_loads_no_code(run, operator, domain):
    model = onnx.load(run.model)
    model.opset_import.append(onnx.helper.make_opsetid(domain, 1))
    model.graph.node.append(onnx.helper.make_node(operator, ["unsure"], ["x"], domain=domain, ep_cache_context="a.so"))
    onnx.save(model, "strange.onnx")
    with pytest.raises(keenlens.ModelError):
        keenlens.load("strange.onnx")


def test_no_job_opens_a_connection_once_weights_are_there(drawn, pile, talks, lone, lone_run, reader, voice_run):
    keenlens.train(drawn, settings={"size": 32, "epochs": 1})
    code = """
import sys, keenlens
def watch(event, arguments):
    downloads = event == "subprocess.Popen" and "pip" in arguments[1]
    if downloads or event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print(event, arguments)
sys.addaudithook(watch)
drawn, pile, talks, lone, lone_run, reader, voice_run = sys.argv[1:]
keenlens.compare([keenlens.train(drawn), keenlens.train(drawn, settings={"size": 32, "epochs": 1})])
keenlens.check(drawn), keenlens.discover(pile), keenlens.evaluate(lone_run, lone), keenlens.check(talks)
keenlens.predict(reader, f"{drawn}/star"), keenlens.predict(voice_run, f"{talks}/sounds/1.wav")
"""
    finished = python("-c", code, drawn, pile, talks, lone, lone_run.folder, reader.folder, voice_run.folder)
    assert (finished.returncode, finished.stdout) == (0, ""), finished.stderr
