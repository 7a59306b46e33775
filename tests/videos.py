"""Videos, made of whole photos."""

import av
import numpy as np

RATE = 6  # frames a second


def write_video(path, frames, codec="libx264", prepare=lambda stream: None, **options):
    """`frames` are grey or colour arrays. `prepare` may set the stream's tags."""
    frames = [np.dstack([frame] * 3) if frame.ndim == 2 else frame for frame in frames]
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, RATE, options={"preset": "ultrafast", "crf": "18"})
        stream.height, stream.width = frames[0].shape[:2]
        prepare(stream)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return path


def held(*shots):
    """Each (picture, seconds) as that many frames."""
    return [picture for picture, seconds in shots for _ in range(round(RATE * seconds))]
