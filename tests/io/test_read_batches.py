"""Folders and lists of files as batches."""

import itertools
import os
import pickle
import threading

import numpy as np
import pytest
from image_files import assert_decoded, picture
from PIL import Image
from subprocesses import run_script

import treadle as td
from treadle import cv, io
from treadle.io import _batches_upload, _image_memory


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"{i}.{'png' if i % 3 else 'jpg'}" for i in range(7)]
    for i, path in enumerate(paths):
        picture(20 + 7 * i, 41 - 3 * i, seed=i).save(path)
    return paths


def assert_holds_its_files(batch, device):
    for path, image in zip(batch.paths, batch, strict=True):
        assert cv.as_tensor(image).device == device
        with Image.open(path) as expected:
            assert_decoded(image, expected, device, path.suffix == ".jpg")


def background_threads():
    return {thread for thread in threading.enumerate() if thread.name == "treadle-io"}


def test_batches_come_in_order_and_stay_valid(device, files, tmp_path):
    for source in (tmp_path, str(tmp_path), files, map(str, files)):
        batches = list(io.read_batches(source, 3, device))
        assert [batch.paths for batch in batches] == [files[:3], files[3:6], files[6:]]
        for batch in batches:
            assert_holds_its_files(batch, device)
    assert list(io.read_batches([], 3, device)) == []


def test_a_batch_feeds_operators_and_pickles(device, files):
    (batch,) = io.read_batches(files[1:3], 8, device, mode="L")
    assert isinstance(batch, io.ImageBatch)
    assert (batch.uniqueformat.channels, batch.maxsize) == (1, (34, 38))
    for path, flipped in zip(batch.paths, cv.flip(batch, 0), strict=True):
        with Image.open(path) as image:
            assert_decoded(np.atleast_3d(flipped)[::-1], image.convert("L"))
    copy = pickle.loads(pickle.dumps(batch))
    assert (copy.paths, copy.maxsize) == (batch.paths, batch.maxsize)


def test_images_that_span_blocks_and_uploads(device, files, monkeypatch):
    monkeypatch.setattr(_image_memory, "_BLOCK_BYTES", 7000)
    monkeypatch.setattr(_batches_upload, "_STAGING_BYTES", 7000)
    picture(70, 70).save(files[4])
    (batch,) = io.read_batches(files, 7, device)
    assert_holds_its_files(batch, device)
    images = [io.imread(path, "cpu") for path in files]
    copies = _batches_upload.Uploader(td.get_device(device)).upload(images)
    for copy, image in zip(copies, images, strict=True):
        assert_decoded(copy, image.numpy())


def test_bad_files_raise_in_turn_or_are_reported(device, files):
    files[2].write_bytes(b"")
    files[3].write_bytes(files[3].read_bytes()[:-50])
    files[5].unlink()
    batches = io.read_batches(files, 2, device)
    assert next(batches).paths == files[:2]
    with pytest.raises(io.DecodeError, match="empty"):
        next(batches)

    def note(path, error):
        reports.append((path, type(error), threading.current_thread()))

    reports, me = [], threading.current_thread()
    batches = list(io.read_batches(files, 2, device, on_error=note))
    assert [batch.paths for batch in batches] == [files[:2], [files[4]], [files[6]]]
    kinds = {2: io.DecodeError, 3: io.DecodeError, 5: FileNotFoundError}
    assert reports == [(files[index], kind, me) for index, kind in kinds.items()]
    assert_holds_its_files(batches[1], device)


def test_wrong_arguments_fail_at_the_call(files, tmp_path):
    with pytest.raises(ValueError, match="batch_size"):
        io.read_batches(files, 0)
    with pytest.raises(TypeError, match="on_error"):
        io.read_batches(files, 1, on_error="skip")
    with pytest.raises(FileNotFoundError):
        io.read_batches(tmp_path / "absent", 1)
    with pytest.raises(NotADirectoryError, match="list"):
        io.read_batches(files[0], 1)


@pytest.mark.parametrize("threads", [1, 3])
def test_endless_input_is_read_lazily_and_threads_end(device, files, threads):
    before, others, taken = td.get_num_threads(), background_threads(), itertools.count()
    td.set_num_threads(threads)
    batches = io.read_batches((files[1] for _ in taken), 8, device)
    td.set_num_threads(before)
    for _ in range(5):
        next(batches)
    assert next(taken) <= (5 + 3) * 8
    assert len(background_threads() - others) == threads + (2 if device == "cpu" else 3)
    del batches
    assert background_threads() <= others


def test_fork_interrupt_and_exit(files, tmp_path):
    output = run_script(f"""
        import itertools, os, signal, threading
        from treadle import io
        from treadle.io._prefetch import map_ahead

        files = io.list_images({str(tmp_path)!r})
        begun = io.read_batches(files, 1, "cpu")
        next(begun)
        if (child := os.fork()) == 0:
            signal.alarm(20)
            fresh = io.read_batches(files, 2, "cpu")
            os._exit([sum(map(len, each)) for each in (begun, fresh)] != [6, 7])
        print(os.waitpid(child, 0)[1], len(list(begun)))

        unfinished = io.read_batches(itertools.cycle(files), 64, "cpu")
        next(unfinished)

        def interrupt_and_hang(_):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            threading.Event().wait()

        io._prefetch._PATIENCE = 0.2
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            next(map_ahead(interrupt_and_hang, [0], 1, 1))
        except KeyboardInterrupt:
            print("interrupted")
    """)
    assert output.split() == ["0", "6", "interrupted"]


def test_listing(tmp_path):
    root, outside = tmp_path / "root", tmp_path / "outside"
    listed = ["B.JPG", "a/10.png", "a/2.tif", "a b/写真.jpeg", "d.jpg/x.webp", "no extension"]
    listed += [os.fsdecode(b"\xff.png")]
    ignored = [".hidden.jpg", "._B.JPG", ".cache/a.jpg", "__MACOSX/a/._2.tif", "../beside.png"]
    for name in [*listed, *ignored, "../outside/o.png"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        picture().save(root / name, "PNG")
    (root / "notes.txt").write_text("BM is how a bitmap begins")
    os.mkfifo(root / "pipe.jpg")
    links = {"a/loop": root, "up": tmp_path, "0 alias": root / "a", "self.jpg": root / "self.jpg"}
    links |= {"linked": outside, "linked again": outside, "../outside/back": root}
    for name, target in {**links, "broken.jpg": root / "absent"}.items():
        (root / name).symlink_to(target)
    expected = sorted(root / name for name in [*listed, "linked/o.png", "broken.jpg"])
    assert io.list_images(root) == expected
    with pytest.raises(FileNotFoundError):
        io.list_images(root / "absent")
