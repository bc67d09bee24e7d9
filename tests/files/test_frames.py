from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from mtviewer.cli import main
from mtviewer.errors import Refusal
from mtviewer.files.frame_writers import check_output, write_frames
from mtviewer.files.frames import open_clip, read_frames, stack_frames
from mtviewer.files.video import evenly
from tests.files.samples import INPUTS, cases
from tests.footage import pan, write_movie

TOLERANCES = {"frames/jpeg_exif_rotated": 3, "frames/mp4/clip.mp4": 8, "frames/mp4_odd_size/clip.mp4": 8}


@pytest.mark.parametrize("case", cases("frames"))
def test_each_case_gives_its_result(case, tmp_path, capsys):
    words = ["inspect", str(INPUTS / case["path"]), "--save", str(tmp_path / "saved.npz")]
    if case["expected"] == "refuse":
        with pytest.raises(SystemExit, match="2"):
            main(words)
        assert case["names"] in capsys.readouterr().err and not list(tmp_path.iterdir())
        return
    main(words)
    assert "10 frames" in capsys.readouterr().out
    clean = np.array([Image.open(file) for file in sorted((INPUTS / "frames/clean").iterdir())]) / 255
    frames = np.load(tmp_path / "saved.npz")["frames"]
    expected = clean[:, :-1, :-1] if "odd_size" in case["path"] else clean
    np.testing.assert_allclose(frames, expected, atol=TOLERANCES.get(case["path"], 0) / 255 + 1e-6)
    np.testing.assert_array_equal(read_frames(tmp_path / "saved.npz"), frames)


def test_grey_and_colour_pictures_share_a_folder(tmp_path):
    Image.new("L", (16, 12), 51).save(tmp_path / "1.png")
    Image.new("RGB", (16, 12), (255, 0, 0)).save(tmp_path / "2.BMP")
    np.testing.assert_allclose(read_frames(tmp_path)[:, 0, 0], [[0.2, 0.2, 0.2], [1, 0, 0]])


def test_a_sideways_tiff_is_turned_upright(tmp_path):
    pages = [Image.fromarray(np.rot90(np.uint8(255 * frame))) for frame in pan(2)]
    pages[0].save(tmp_path / "a.tif", save_all=True, append_images=pages[1:], tiffinfo={274: 6})
    np.testing.assert_allclose(read_frames(tmp_path / "a.tif"), pan(2), atol=1 / 255)


@pytest.mark.parametrize("suffix", [".mkv", ".avi", ".mov"])
def test_other_containers_load_whole_and_are_refused_when_cut(tmp_path, suffix):
    path = write_movie(tmp_path / f"a{suffix}", pan(30, colour=True))
    assert read_frames(path).shape == (30, 64, 80, 3)
    assert set(np.diff([frame.start for frame in open_clip(path)])) == {Fraction(1, 10)}
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(Refusal, match=rf"a\{suffix} is cut off"):
        read_frames(path)


def test_tags_that_are_not_utf8_do_not_stop_a_video(tmp_path):
    path = write_movie(tmp_path / "a.mkv", pan(3))
    content = path.read_bytes()
    assert b"Lavf" in content
    path.write_bytes(content.replace(b"Lavf", "Café".encode("latin-1")))
    assert len(read_frames(path)) == 3


def test_a_playlist_is_not_followed(tmp_path):
    write_movie(tmp_path / "a.mp4", pan(3))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    with pytest.raises(Refusal, match="not a video"):
        open_clip(tmp_path / "list.mp4")


def test_an_excerpt_is_cut_out_and_shrunk():
    clip = open_clip(INPUTS / "frames/clean")
    halved = stack_frames(clip).reshape(10, 16, 2, 24, 2).mean(axis=(2, 4))
    np.testing.assert_allclose(stack_frames(clip, 2, 3, 24), halved[2:5], atol=1e-6)
    with pytest.raises(Refusal, match="from frame 10"):
        stack_frames(clip, 9)


@pytest.mark.parametrize(("suffix", "levels"), [("", 0.5), (".mp4", 6), (".mkv", 6), (".gif", 12)])
def test_written_frames_are_read_back(tmp_path, suffix, levels):
    frames, path = pan(5, colour=True)[:, :63], tmp_path / f"out{suffix}"
    assert write_frames(path, evenly(iter(frames), Fraction(20)), Fraction(20)) == 5
    assert 255 * np.abs(read_frames(path) - frames).mean() < levels
    if suffix:
        with av.open(path) as video:
            assert [frame.time for frame in video.decode()] == pytest.approx(np.arange(5) / 20)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_video_is_turned_and_mirrored_as_players_show_it(tmp_path, degrees, mirrored):
    plain = write_movie(tmp_path / "plain.mp4", pan(3, colour=True))
    with av.open(plain) as source, av.open(tmp_path / "turned.mp4", "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees, hflip=mirrored)
        for packet in filter(lambda packet: packet.size, source.demux(video=0)):
            packet.stream = stream
            output.mux(packet)
    turned = np.rot90(read_frames(plain), degrees // 90, axes=(1, 2))
    np.testing.assert_array_equal(
        read_frames(tmp_path / "turned.mp4"), turned[:, :, :: -1 if mirrored else 1]
    )


def test_a_folder_with_one_video_is_that_video(tmp_path):
    path = write_movie(tmp_path / "a.mp4", pan(3, colour=True))
    np.testing.assert_array_equal(
        *(stack_frames(open_clip(each, unbiased=True)) for each in (tmp_path, path))
    )
    with pytest.raises(Refusal, match=r"a\.mp4 is the input"):
        check_output(path, tmp_path)


def test_a_rare_colour_matrix_is_not_claimed_for_the_output(tmp_path):
    frames = np.zeros((2, 16, 16, 3), np.float32) + np.float32([0.8, 0.2, 0.1])
    with av.open(tmp_path / "old.mp4", "w") as output:
        stream = output.add_stream("h264", 25, width=16, height=16)
        stream.cctx.colorspace = 7  # SMPTE 240M
        output.mux([*stream.encode(av.VideoFrame(16, 16, "yuv420p")), *stream.encode(None)])
    rate = Fraction(25)
    write_frames(tmp_path / "new.mp4", evenly(iter(frames), rate), rate, like=tmp_path / "old.mp4")
    np.testing.assert_allclose(read_frames(tmp_path / "new.mp4"), frames, atol=4 / 255)
