"""A simulated telephone line: 8 kHz, 300 to 3,400 Hz, G.711 mu-law. It adds no noise and loses no packets."""

import io

import numpy as np
import soundfile

TELEPHONE_RATE = 8000
PASSBAND = (300, 3400)


def through_telephone(wave: np.ndarray) -> np.ndarray:
    """Filter and quantise a wave at `TELEPHONE_RATE`, keeping its level."""
    from scipy.signal import butter, sosfilt  # takes most of a second, which other corpora need not wait

    passed = sosfilt(butter(8, PASSBAND, "bandpass", fs=TELEPHONE_RATE, output="sos"), wave)
    # The codec's noise depends on the level, so every clip enters it at half of full scale.
    scale = 2 * np.abs(passed).max() or 1.0
    line = io.BytesIO()
    soundfile.write(line, passed / scale, TELEPHONE_RATE, format="AU", subtype="ULAW")
    line.seek(0)
    return (soundfile.read(line)[0] * scale).astype(np.float32)
