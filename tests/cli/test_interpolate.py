import signal
import subprocess
import sys
import time

import av
import numpy as np
import pytest
from PIL import Image

from mtviewer.cli import main
from mtviewer.files.frames import read_frames
from mtviewer.lsml.images.quality import psnr
from tests.files.samples import INPUTS
from tests.footage import pan, write_movie
from tests.processes import run_mtviewer

FRAMES = INPUTS / "frames"


def run(*words):
    main(list(map(str, words)))


def refusal(capsys, *words):
    with pytest.raises(SystemExit, match="2"):
        run(*words)
    return capsys.readouterr().err


def times(path):
    """When each frame starts, and when the last one ends."""
    with av.open(path) as video:
        frames = list(video.decode(video=0))
        return [
            *(frame.time for frame in frames),
            frames[-1].time + float(frames[-1].duration * frames[-1].time_base),
        ]


def sound(path):
    with av.open(path) as video:
        blocks = list(video.decode(audio=0))
        return np.concatenate([block.to_ndarray()[0] for block in blocks]), blocks[0].rate


@pytest.mark.parametrize("case", ["clean", "png_16bit"])
def test_png_output_holds_the_originals_unchanged(tmp_path, case):
    run("interpolate", FRAMES / case, tmp_path / "out", "--factor", 3)
    written = sorted((tmp_path / "out").iterdir())
    assert len(written) == 28
    for original, copy in zip(sorted((FRAMES / case).iterdir()), written[::3], strict=True):
        np.testing.assert_array_equal(Image.open(copy), Image.open(original))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".mov"])
def test_a_video_keeps_its_sound_its_duration_and_its_colours(tmp_path, suffix):
    truth = pan(19, colour=True)
    source, output = write_movie(tmp_path / "in.mp4", truth[::2], sound="aac"), tmp_path / f"out{suffix}"
    run("interpolate", source, output)
    assert np.subtract(times(output), times(output)[0]) == pytest.approx(
        [*np.arange(19) / 20, 1.0], abs=0.002
    )
    np.testing.assert_array_equal(sound(output)[0][-8000:], sound(source)[0][-8000:])
    frames = read_frames(output)
    assert np.mean([psnr(*pair) for pair in zip(frames, truth, strict=True)]) > 35
    assert 255 * np.abs((frames[::2] - read_frames(source)).mean(axis=(0, 1, 2))).max() < 0.6


def test_sound_that_players_may_not_know_is_converted(tmp_path):
    run("interpolate", write_movie(tmp_path / "in.avi", pan(10), sound="pcm_s16le"), tmp_path / "out.mp4")
    samples, rate = sound(tmp_path / "out.mp4")
    assert len(samples) / rate == pytest.approx(1, abs=0.05)
    assert np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples) == pytest.approx(440, abs=2)


@pytest.mark.parametrize(
    "command, name, codec, lost",
    [
        ("compress", "out.npz", "aac", True),
        ("compress", "out.npz", None, False),
        ("interpolate", "out.gif", "aac", True),
        ("interpolate", "out", "aac", True),
        ("interpolate", "out.mp4", "aac", False),
    ],
)
def test_the_user_is_told_of_lost_sound(tmp_path, capsys, command, name, codec, lost):
    run(command, write_movie(tmp_path / "in.mp4", pan(3), sound=codec), tmp_path / name)
    assert ("The sound of" in capsys.readouterr().out) == lost


def test_a_late_clock_starts_at_zero(tmp_path):
    source = write_movie(tmp_path / "in.ts", pan(10), sound="aac", output_ts_offset="30")
    run("interpolate", source, tmp_path / "out.mp4")
    assert times(source)[0] > 29
    with av.open(tmp_path / "out.mp4") as video:
        assert video.start_time < 1e4 and video.duration == pytest.approx(1e6, abs=1.5e5)


def test_a_variable_rate_keeps_its_times(tmp_path):
    source = FRAMES / "mp4_variable_rate/clip.mp4"
    run("interpolate", source, tmp_path / "out.mp4")
    before, after = times(source), times(tmp_path / "out.mp4")
    assert after == pytest.approx(
        [*np.interp(np.arange(19) / 2, range(10), before[:-1]), before[-1]], abs=0.002
    )


@pytest.mark.parametrize("name", ["out", "out.mp4"])
def test_a_fault_found_late_leaves_nothing(tmp_path, capsys, name):
    source = FRAMES / "bad_truncated_mp4_between_frames/clip.mp4"
    assert "clip.mp4 is cut off" in refusal(capsys, "interpolate", source, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_nothing_of_the_user_s_is_overwritten(tmp_path, capsys):
    source = write_movie(tmp_path / "in.mp4", pan(3))
    np.savez(tmp_path / "data.npz", a=[1])
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert "is the input" in refusal(capsys, "interpolate", source, source)
    (folder := tmp_path / "one").mkdir()
    inner = write_movie(folder / "in.mp4", pan(3))
    before[inner] = inner.read_bytes()
    assert "is the input" in refusal(capsys, "interpolate", folder, inner)
    assert "not empty" in refusal(capsys, "interpolate", source, tmp_path)
    assert "must end in" in refusal(capsys, "interpolate", source, tmp_path / "data.npz")
    assert "factor" in refusal(capsys, "interpolate", source, tmp_path / "out", "--factor", 0)
    assert "not overwritten" in refusal(capsys, "compress", source, tmp_path / "data.npz")
    assert before == {file: file.read_bytes() for file in tmp_path.rglob("*.*")}


@pytest.mark.skipif(sys.platform != "linux", reason="sends signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM"])
def test_an_interruption_leaves_the_old_output(tmp_path, stop):
    source, output = write_movie(tmp_path / "in.mp4", list(pan(20)) * 50), tmp_path / "out.mp4"
    output.write_bytes(b"old")
    command = [sys.executable, "-m", "mtviewer", "interpolate", source, output]
    # A suite started in a shell's background would pass on an ignored SIGINT.
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while not any(file.stat().st_size for file in tmp_path.glob(".*")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(getattr(signal, stop))
    assert process.returncode == 130 and output.read_bytes() == b"old" and len(list(tmp_path.iterdir())) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    "command, name, option",
    [("interpolate", "out.mp4", "--method=fast"), ("compress", "out.npz", "--crf=40")],
)
def test_memory_does_not_grow_with_length(tmp_path, command, name, option):
    def peak(repeats):
        source = write_movie(tmp_path / "in.mp4", list(np.tile(pan(20, colour=True), (1, 2, 2, 1))) * repeats)
        done = run_mtviewer(command, source, tmp_path / name, option)
        assert done.code == 0, done.errors
        return done.peak

    short = peak(5)
    assert peak(25) - short < 0.3 * 400 * 128 * 160 * 12  # of what the further frames would take


@pytest.mark.parametrize("count", [2, 9, 11])
def test_a_compressed_clip_comes_back(tmp_path, count):
    frames = pan(count, colour=True)
    np.savez(tmp_path / "frames.npz", frames=frames)
    run("compress", tmp_path / "frames.npz", tmp_path / "clip.npz", "--spacing", 4, "--crf", 18)
    run("decompress", tmp_path / "clip.npz", tmp_path / "out")
    assert min(psnr(*pair) for pair in zip(read_frames(tmp_path / "out"), frames, strict=True)) > 33
    assert (tmp_path / "clip.npz").stat().st_size < frames.size / 4


@pytest.mark.parametrize("part", ["keys", "model"])
def test_a_damaged_clip_is_refused_by_name(tmp_path, capsys, part):
    path = tmp_path / "clip.npz"
    run("compress", FRAMES / "clean", path)
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {part: arrays[part][: len(arrays[part]) // 3]})
    assert "clip.npz is damaged" in refusal(capsys, "decompress", path, tmp_path / "out.mp4")
    assert list(tmp_path.iterdir()) == [path]


def test_a_grey_video_is_stored_as_grey(tmp_path):
    source = write_movie(tmp_path / "in.mp4", pan(5))
    run("compress", source, tmp_path / "clip.npz", "--crf", 18)
    run("decompress", tmp_path / "clip.npz", tmp_path / "out")
    assert {Image.open(file).mode for file in (tmp_path / "out").iterdir()} == {"L"}
    assert min(map(psnr, read_frames(tmp_path / "out"), read_frames(source), strict=True)) > 33
