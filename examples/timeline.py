"""Print the timeline of a recording without PyTorch or emolet.

emolet export MODEL --timeline -o timeline.onnx
pip install av onnxruntime soxr
python timeline.py timeline.onnx call.m4a [CHANNEL]
"""

import csv
import json
import os
import sys

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import av
import numpy as np
import onnxruntime
import soxr


def read(path: str, channel: int, rate: int) -> np.ndarray:
    """One channel at `rate` Hz, as float32."""
    with av.open(path) as file:
        floats, samples = av.AudioResampler("fltp"), bytearray()
        resampler = soxr.ResampleStream(file.streams.audio[0].codec_context.sample_rate, rate, 1)
        for packed in file.decode(audio=0):
            for frame in floats.resample(packed):
                samples += resampler.resample_chunk(frame.to_ndarray()[channel]).tobytes()
        samples += resampler.resample_chunk(np.empty(0, np.float32), last=True).tobytes()
    return np.frombuffer(samples, np.float32)


def main(model: str, audio: str, channel: str = "0") -> None:
    session = onnxruntime.InferenceSession(model)
    metadata = session.get_modelmeta().custom_metadata_map
    labels, rate = json.loads(metadata["labels"]), int(metadata["sample_rate"])
    times, probabilities = session.run(
        ["times", "probabilities"], {"wave": read(audio, int(channel), rate)[None]}
    )
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["start", "end", "predicted", *(f"p_{label}" for label in labels)])
    for (start, end), shares in zip(times, probabilities, strict=True):
        writer.writerow(
            [f"{start:.3f}", f"{end:.3f}", labels[shares.argmax()], *(f"{p:.6f}" for p in shares)]
        )


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (3, 4) else sys.exit(__doc__)
