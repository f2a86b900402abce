"""The same speech as another room and microphone would have recorded it."""

import numpy as np
from scipy import fft

from keenlens.media.sound import RATE

_LONGEST_ECHO = 0.7


def rerecord(sound: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """With a random echo, noise, tone and band."""
    size = fft.next_fast_len(len(sound) + round(_LONGEST_ECHO * RATE), real=True)
    hertz = fft.rfftfreq(size, 1 / RATE) + 1
    spectrum = fft.rfft(sound, size)
    if random.random() < 0.7:
        times = np.arange(round(_LONGEST_ECHO * RATE)) / RATE
        echo = random.standard_normal(len(times)) * 1e-3 ** (times / random.uniform(0.15, _LONGEST_ECHO))
        echo *= _amplitude(random.uniform(-18, 0)) / np.linalg.norm(echo)
        spectrum = spectrum * (1 + fft.rfft(echo, size))
    if random.random() < 0.7:
        noise = random.standard_normal((len(hertz), 2)) @ [1, 1j] * (hertz + 100) ** -random.uniform(0, 1)
        noise *= _amplitude(-random.uniform(10, 35)) * np.linalg.norm(spectrum) / np.linalg.norm(noise)
        spectrum = spectrum + noise
    tone = _amplitude(np.interp(np.log(hertz), np.linspace(np.log(60), np.log(8000), 8), random.normal(0, 4, 8)))
    band = (1 + (random.uniform(20, 200) / hertz) ** 4) * (1 + (hertz / random.uniform(3500, 12000)) ** 16)
    return fft.irfft(spectrum * tone / np.sqrt(band), size)[: len(sound)].astype(np.float32)


def _amplitude(decibels: np.ndarray | float) -> np.ndarray | float:
    return 10 ** (decibels / 20)
