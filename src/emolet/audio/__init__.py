"""From an audio file to the samples that a model sees, the same in training and in prediction."""

from emolet.audio.decoding import AudioInfo, probe_audio, read_audio
from emolet.audio.preprocessing import Preprocessing, prepare
from emolet.audio.spectrum import bandwidth

__all__ = ["AudioInfo", "Preprocessing", "bandwidth", "prepare", "probe_audio", "read_audio"]
