"""`treadle apply --ray` and `treadle.ray`, on a real cluster whose GPUs are only declared."""

import importlib.util
import json
import os
import socket
from pathlib import Path

import numpy as np
import pytest
from applying import (
    EXAMPLES,
    NEGATIVE,
    contents,
    finish,
    make_images,
    make_video,
    start,
    write_code,
)
from ray_cluster import two_nodes
from subprocesses import run_script

import treadle as td
from treadle import cv
from treadle._cli.apply import cluster
from treadle._cli.apply.sources import Sources
from treadle._cli.apply.work import Settings
from treadle._cli.errors import CommandError
from treadle.ray import MapImages

needs_ray = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs Ray")

# Each call leaves a note of where it ran. The first to meet 08.png removes the code, so that
# its worker's replacement needs the shipped copy, and dies in the middle of writing.
MORTAL = """
    import json, os, pathlib, shutil, time
    import ray
    from steps.blur import f as blur

    def f(batch):
        notes = pathlib.Path(NOTES)
        context = ray.get_runtime_context()
        note = [context.get_node_id(), context.get_accelerator_ids()["GPU"], __file__]
        (notes / str(os.getpid())).write_text(json.dumps(note))
        while len(os.listdir(notes)) < 2:
            time.sleep(0.02)
        code = notes.with_name("code")
        if batch.paths[0].name == "08.png" and code.exists():
            shutil.rmtree(code)
            os.fsync = lambda descriptor: os.kill(os.getpid(), 9)
        return blur(batch)
"""
BLUR = """
    import treadle.cv as cv
    def f(batch): return cv.gaussian(batch, 3, 1.0)
"""


@pytest.fixture(scope="module")
def ray_cluster():
    with two_nodes(gpus_each=1) as found:
        yield found


@needs_ray
def test_ray_gives_the_same_bytes_though_a_worker_dies(ray_cluster, tmp_path, monkeypatch):
    address, variables = ray_cluster
    monkeypatch.chdir(tmp_path)
    make_images("in", [f"{i:02}.png" for i in range(20)] + [os.fsdecode(b"sub/\xe9.jpg")])
    make_video("in/clip.mkv", [0, 40, 100])
    Path("in/13.png").write_bytes(b"damaged")
    Path("notes").mkdir()
    options = "in", "--batch-size", "2", "-o"
    plain = finish(start(write_code("code/steps/blur.py", BLUR), *options, "plain"))
    mortal = write_code("code/main.py", MORTAL.replace("NOTES", repr(str(tmp_path / "notes"))))
    status, out, err = finish(start(mortal, *options, "out", "--ray", address, **variables))

    assert (status, out) == plain[:2] == (1, "wrote 21 files, 1 failed\n"), err
    assert "using 2 GPU workers" in err
    assert err.count("13.png") == 1
    assert contents("out") == contents("plain")
    nodes, gpus, files = zip(*map(json.loads, contents("notes").values()), strict=True)
    assert (len(nodes), len(set(nodes))) == (3, 2)
    assert all(len(each) == 1 for each in gpus)
    assert sorted(Path(file).is_relative_to(tmp_path) for file in files) == [False, True, True]


@needs_ray
def test_map_images_fits_map_batches(ray_cluster):
    address, variables = ray_cluster
    source = f"""
        import numpy as np, ray
        from treadle.ray import MapImages
        ray.init({address!r})
        random = np.random.default_rng(0)
        images = [random.integers(0, 256, (4 + i // 3, 6, 3), np.uint8) for i in range(7)]
        rows = [{{"image": image, "id": i}} for i, image in enumerate(images)]
        mapped = ray.data.from_items(rows, override_num_blocks=2).map_batches(
            MapImages,
            fn_constructor_args=[{NEGATIVE!r}],
            batch_size=2,
            compute=ray.data.ActorPoolStrategy(size=1),
        )
        found = {{row["id"]: row["image"] for row in mapped.take_all()}}
        assert len(found) == 7
        assert all(np.array_equal(found[i], 255 - image) for i, image in enumerate(images))
    """
    run_script(source, **variables)


@pytest.mark.parametrize(
    ("address", "message"),
    [("127.0.0.1:{}", "cannot reach Ray at 127.0.0.1:"), ("ray://127.0.0.1:{}", "HOST:PORT")],
)
def test_a_wrong_address_is_explained(address, message):
    pytest.importorskip("ray")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        connection = cluster.connected(address.format(closed.getsockname()[1]))
        with pytest.raises(CommandError, match=message), connection:
            pass


def test_workers_follow_the_clusters_resources():
    assert cluster.count_workers({"CPU": 8, "GPU": 3}, None) == (3, True)
    assert cluster.count_workers({"CPU": 8, "GPU": 3}, "cpu") == (8, False)
    assert cluster.count_workers({"CPU": 8}, None) == (8, False)
    with pytest.raises(CommandError, match="no GPUs"):
        cluster.count_workers({"CPU": 8}, "cuda")
    with pytest.raises(CommandError, match="Ray picks"):
        cluster.count_workers({"GPU": 2}, "cuda:1")


def test_a_worker_refuses_a_deadly_task_and_an_unshared_folder(tmp_path):
    counter = tmp_path / "attempts"
    counter.write_bytes(b"...")
    task = cluster._Task([("a.png", "b.png")], [], counter.name)
    for root, message in [(tmp_path, "3 workers died"), (tmp_path / "absent", "every node shares")]:
        settings = Settings("negative", None, 2, None)
        worker = cluster._Worker(Sources(EXAMPLES), settings, tmp_path, root, on_gpu=True)
        assert message in worker._do(task)[1]
    assert not counter.exists()


def test_map_images_keeps_columns_and_leaves_its_input(device):
    images = np.random.default_rng(0).integers(0, 256, (3, 4, 5, 3), np.uint8)
    images.flags.writeable = False

    def scale_and_erase(batch):
        result = cv.convertto(batch, np.float32, scale=0.5)
        for image in batch:
            td.array(image, copy=False).zero_()
        return result

    mapper = MapImages(scale_and_erase, column="x", output_column="y", device=device)
    result = mapper({"x": images, "id": np.arange(3)})
    assert list(result) == ["x", "id", "y"]
    assert result["x"].any()
    np.testing.assert_array_equal(result["y"], images * np.float32(0.5), strict=True)


def test_map_images_takes_and_gives_ragged_columns(device):
    # Equal heights are what NumPy would try to broadcast into one array.
    images = [np.arange(3 * width, dtype=np.uint8).reshape(3, width) for width in (2, 4)]
    mapper = MapImages(lambda batch: cv.flip(batch, 1), device=device)
    result = mapper({"image": np.fromiter(images, object)})["image"]
    assert (result.dtype, result.shape) == (object, (2,))
    for flipped, image in zip(result, images, strict=True):
        np.testing.assert_array_equal(flipped, image[:, ::-1], strict=True)
    assert len(mapper({"image": np.empty(0, object)})["image"]) == 0


def test_map_images_explains_mistakes():
    batch = {"image": np.zeros((2, 4, 4, 3), np.uint8)}
    with pytest.raises(KeyError, match="no column 'photo'"):
        MapImages(list, column="photo")(batch)
    with pytest.raises(ValueError, match="1 images for a batch of 2"):
        MapImages(lambda images: list(images)[:1])(batch)
    with pytest.raises(ImportError, match="no such file"):
        MapImages("absent.py:f")
