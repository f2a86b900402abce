"""The default's frozen speech features: the means of Whisper's first layers over a clip."""

import threading
from collections.abc import Iterable
from functools import cache, cached_property, partial

import numpy as np
import onnx

from keenlens.features.cache import Cache
from keenlens.features.whisper import WHISPER_BASE, WIDTH, encode, log_mel
from keenlens.media.sound import RATE
from keenlens.model.graph import Graph
from keenlens.model.runtime import Session
from keenlens.tasks.voice.exam import SHORT_SECONDS
from keenlens.tasks.voice.rooms import rerecord
from keenlens.tasks.voice.speech import SPEECH_SECONDS
from keenlens.tasks.voice.study import CLIP_KEY, Study

# Deeper blocks know more about the words and less about the speaker.
_DEPTH = 4
# Raise the number whenever the graph or the rooms change.
_KEY = f"{CLIP_KEY}/{WHISPER_BASE.revision[:8]}.1"
LEVEL = 0.05
# The takes of a clip: as it is, its first seconds, and as if recorded in another room.
WHOLE, SHORT, ELSEWHERE = 0, -1, 1


def take_sound(graph: Graph, seconds: int) -> str:
    """Add the input `sound`, and return its first `seconds` at one loudness."""
    op, sound = graph.op, graph.slice(graph.input("sound", np.float32, ["samples"]), 0, 0, seconds * RATE)
    centred = op("Sub", sound, op("ReduceMean", sound))
    return op(
        "Mul", centred, op("Div", LEVEL, op("Sqrt", op("Add", op("ReduceMean", op("Mul", centred, centred)), 1e-16)))
    )


class Hearing:
    def __init__(self, study: Study, store: Cache) -> None:
        self._study, self._store, self._lock = study, store, threading.Lock()

    @cached_property
    def backbone(self) -> onnx.ModelProto:
        """`sound` to `features`, which are float16 so that a head sees the same numbers here as in the cache."""
        graph = Graph()
        op, mel = graph.op, log_mel(graph, take_sound(graph, SPEECH_SECONDS))
        tokens = op(
            "Concat",
            *(op("Unsqueeze", one, [1]) for one in encode(graph, WHISPER_BASE.load(), mel, _DEPTH)[1:]),
            axis=1,
        )
        means = op("ReduceMean", op("LayerNormalization", tokens, np.ones(WIDTH, np.float32)), [0], keepdims=0)
        graph.output("features", graph.cast(means, np.float16), np.float16, None)
        return graph.proto

    @cached_property
    def _session(self) -> Session:
        return Session(self.backbone)

    def features(self, row: int, takes: Iterable[int]) -> np.ndarray:
        """[takes, width]."""
        digest, load = self._study.digests[row], cache(self._study.speech)

        def compute(take: int) -> bytes:
            sound = load(row).sound[: SHORT_SECONDS * RATE if take == SHORT else None]
            with self._lock:
                session = self._session
            heard = rerecord(sound, np.random.default_rng([int(digest[:15], 16), take])) if take == ELSEWHERE else sound
            return session.run(heard)["features"].tobytes()

        stored = (self._store.remember(f"{digest}/{_KEY}/{take}", partial(compute, take)) for take in takes)
        return np.array([np.frombuffer(one, np.float16) for one in stored])
