"""Compressed audio and video, as FFmpeg writes them."""

import io

import av
import numpy as np


def voice(seconds, rate=16000, pitch=220):
    """A rising tone, so that no stretch of it is like another."""
    time = np.arange(round(seconds * rate)) / rate
    return (0.3 * np.sin(2 * np.pi * pitch * time * (1 + time / (4 * seconds)))).astype(np.float32)


class _Pipe:
    def __init__(self, file):
        self.write = file.write


def encode(form, codec, *tracks, rate=16000, piped=False, video=None, pause=0, **options):
    """The bytes of a file. A `piped` one is written without going back to finish its header.

    `video` names the codec of a picture track. From the second second on, times are `pause` seconds later.
    """
    file = io.BytesIO()
    with av.open(_Pipe(file) if piped else file, "w", form, options=options) as container:
        if video:
            pictures = container.add_stream(video, rate=25, width=32, height=32)
            if video == "png":
                pictures.codec_context.pix_fmt = "rgb24"
                pictures.disposition = av.stream.Disposition.attached_pic
        tracks = [np.atleast_2d(track) for track in tracks]
        layouts = [{1: "mono", 2: "stereo", 8: "7.1"}[len(track)] for track in tracks]
        streams = [container.add_stream(codec, rate=rate, layout=layout) for layout in layouts]
        for stream in streams:
            stream.codec_context.bit_rate = 32000 * stream.codec_context.channels
        if video:
            for _ in range(1 if video == "png" else 25):
                container.mux(pictures.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            container.mux(pictures.encode())
        for stream, track, layout in zip(streams, tracks, layouts, strict=True):
            frame = av.AudioFrame.from_ndarray(track.T.reshape(1, -1).astype(np.float32), "flt", layout)
            frame.sample_rate, frame.pts = rate, 0
            for packet in [*stream.encode(frame), *stream.encode()]:
                if pause and packet.pts * packet.time_base >= 1:
                    packet.pts = packet.dts = packet.pts + round(pause / packet.time_base)
                container.mux(packet)
    return file.getvalue()
