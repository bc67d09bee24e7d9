"""Small clips whose every moment is known exactly."""

from fractions import Fraction

import av
import numpy as np
from scipy import ndimage


def texture(seed=0, shape=(160, 200), colour=False):
    """Noise with detail at every scale, from 0.05 to 0.95."""
    noise = np.random.default_rng(seed).normal(size=(*shape, 3 if colour else 1))
    picture = sum(
        sigma * ndimage.gaussian_filter(noise, (sigma, sigma, 0), mode="wrap") for sigma in (1.2, 3, 8)
    )
    return (0.05 + 0.9 * (picture - picture.min()) / np.ptp(picture)).squeeze().astype(np.float32)


def shifted(picture, x, y, shape=(64, 80)):
    """A window on the picture, whose content has moved right by `x` and down by `y`."""
    spectrum = ndimage.fourier_shift(np.fft.fftn(picture), (y, x, 0)[: picture.ndim])
    return np.fft.ifftn(spectrum).real[40 : 40 + shape[0], 40 : 40 + shape[1]].clip(0, 1).astype(np.float32)


def pan(count, speed=(1.5, 0.5), **options):
    picture = texture(**options)
    return np.array([shifted(picture, time * speed[0], time * speed[1]) for time in range(count)])


def write_movie(path, frames, rate=10, sound=None, **options):
    """With a 440 Hz tone as long as the frames, if `sound` names a codec."""
    with av.open(path, "w", container_options=options) as movie:
        video = movie.add_stream("h264", rate, {"crf": "5", "preset": "ultrafast", "bf": "3"})
        video.cctx.height, video.cctx.width = frames[0].shape[:2]
        audio = sound and movie.add_stream(sound, 16_000, layout="mono")
        for frame in frames:
            levels = np.rint(255 * frame).astype(np.uint8)
            movie.mux(
                video.encode(av.VideoFrame.from_ndarray(levels, "rgb24" if frame.ndim == 3 else "gray"))
            )
        movie.mux(video.encode())
        if audio:
            tone = 9000 * np.sin(2 * np.pi * 440 * np.arange(16_000 * len(frames) // rate) / 16_000)
            samples = av.AudioFrame.from_ndarray(tone[None].astype(np.int16), "s16", "mono")
            samples.rate, samples.pts, samples.time_base = 16_000, 0, Fraction(1, 16_000)
            movie.mux(audio.encode(samples) + audio.encode(None))
    return path
