"""The vision examples agree with their models' own processors, and explain what goes wrong."""

import os
import runpy
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

import treadle as td
from treadle import io
from treadle.examples.vision import example_classify, example_detect
from treadle.examples.vision._shared import load

av = pytest.importorskip("av")
torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

RESNET, DETR = "microsoft/resnet-50", "facebook/detr-resnet-50"
TIMES = [Fraction(0), Fraction(3, 25), Fraction(4, 25)]

pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules:RuntimeWarning")


@pytest.fixture
def run(monkeypatch, tmp_path):
    def program(name, *arguments, device="cpu"):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments), "--device", device])
        module = f"treadle.examples.vision.example_{name}"
        runpy.run_module(module, run_name="__main__", alter_sys=True)

    monkeypatch.chdir(tmp_path)
    return program


@pytest.fixture(scope="module")
def hub():
    # Machines that are lent for their GPU have no network. Elsewhere, a failed download fails.
    if td.is_cuda_available() and not os.environ.get("CI"):
        pytest.skip("downloads models; set CI=1 to do so on a machine with a GPU")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    images = {
        "cat": data.chelsea(),
        "coffee": data.coffee(),
        "grey": data.camera(),
        "small": data.coffee()[::5, ::5],
        "tall cat é": data.chelsea()[:, 130:311],
    }
    for name, pixels in images.items():
        Image.fromarray(pixels).save(folder / f"{name}.png", compress_level=1)
    return folder


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """A pan over a photograph, at an uneven rate, with a tone."""
    path = tmp_path_factory.mktemp("video") / "coffee.mkv"
    with av.open(path, "w") as output:
        pictures = output.add_stream("libx264", 25, width=560, height=400)
        sound = output.add_stream("flac", 8000, layout="mono")
        for index, time in enumerate(TIMES):
            pixels = np.ascontiguousarray(data.coffee()[:, 20 * index : 20 * index + 560])
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = int(time * 25)
            output.mux(pictures.encode(frame))
        samples = (9000 * np.sin(np.arange(1600) / 3)).astype(np.int16)
        tone = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        tone.sample_rate, tone.pts = 8000, 0
        output.mux([*sound.encode(tone), *sound.encode(None), *pictures.encode(None)])
    return path


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A folder of small models with random weights, each with its preprocessor."""
    folder = tmp_path_factory.mktemp("models")
    torch.manual_seed(0)
    resnet = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1])
    detr = transformers.DetrConfig(
        backbone_config=resnet, d_model=32, encoder_layers=1, decoder_layers=1, num_queries=2
    )
    cropping = transformers.ConvNextImageProcessor(size={"shortest_edge": 32})
    fitting = transformers.DetrImageProcessor(size={"shortest_edge": 64, "longest_edge": 99})
    squeezing = transformers.DetrImageProcessor(size={"height": 64, "width": 64})
    for name, model, processor in [
        ("square", transformers.DetrForObjectDetection(detr), squeezing),
        ("resnet", transformers.ResNetForImageClassification(resnet), cropping),
        ("headless", transformers.ResNetModel(resnet), cropping),
        ("detr", transformers.DetrForObjectDetection(detr), fitting),
    ]:
        model.save_pretrained(folder / name)
        processor.save_pretrained(folder / name)
    return folder


def own_inputs(processor, images):
    return processor(images, return_tensors="pt")


def opened(folder):
    return [Image.open(path).convert("RGB") for path in io.list_images(folder)]


def decoded(path):
    """The times, the frames and the sound."""
    with av.open(path) as container:
        frames = list(container.decode(video=0))
    with av.open(path) as container:
        sound = np.hstack([frame.to_ndarray() for frame in container.decode(audio=0)])
    pixels = np.stack([frame.to_ndarray(format="rgb24") for frame in frames]).astype(int)
    return [frame.pts * frame.time_base for frame in frames], pixels, sound


@pytest.mark.parametrize(
    "settings",
    [
        {"size": {"shortest_edge": 224}},
        {"size": {"shortest_edge": 97}, "crop_pct": 0.95, "resample": 2, "image_std": [1, 2, 3]},
        {"size": {"shortest_edge": 384}, "resample": 1, "do_rescale": False, "do_normalize": False},
    ],
)
def test_classify_follows_the_configuration(photos, device, settings):
    processor = transformers.ConvNextImageProcessorPil(**settings)
    (images,) = io.read_batches(photos, 8, device)
    ours = example_classify.preprocess(images, processor).numpy()
    np.testing.assert_allclose(ours, own_inputs(processor, opened(photos)).pixel_values, atol=1e-6)


@pytest.mark.parametrize("shape", [(400, 600), (400, 251), (97, 600)])
def test_detect_follows_the_configuration(device, shape):
    processor = transformers.DetrImageProcessorPil(size={"shortest_edge": 120, "longest_edge": 200})
    frame = data.coffee()[: shape[0], : shape[1]]
    ours = example_detect.preprocess(td.array(frame[None], device=device), processor).numpy()
    np.testing.assert_allclose(ours, own_inputs(processor, [frame]).pixel_values, atol=1e-6)


@pytest.mark.usefixtures("hub")
def test_resnet_gives_the_classes_of_its_own_preprocessing(run, photos, capsys):
    run("classify", photos, "--batch_size", 3)
    paths, scores, names = zip(
        *(line.split("\t") for line in capsys.readouterr().out.splitlines()), strict=True
    )
    with td.ScopedDevice("cpu"):
        model, _ = load(RESNET, "AutoModelForImageClassification", "ConvNextImageProcessor")
    processor = transformers.AutoImageProcessor.from_pretrained(RESNET, backend="pil")
    best = model(**own_inputs(processor, opened(photos))).logits.softmax(-1).max(-1)
    assert list(map(Path, paths)) == io.list_images(photos)
    assert list(names) == [model.config.id2label[index] for index in best.indices.tolist()]
    assert names[:2] == ("Egyptian cat", "espresso")
    np.testing.assert_allclose(np.array(scores, float), best.values, atol=1e-3)


@pytest.mark.usefixtures("hub")
def test_detr_hides_the_cup_that_its_own_processor_finds(run, video, capsys):
    run("detect", video, "-o", "out.mkv", "--size", 192, "--only", "cup")
    assert capsys.readouterr().out == "Saved out.mkv. Boxes: cup 3.\n"
    with td.ScopedDevice("cpu"), io.VideoReader(video) as reader:
        model, processor = load(DETR, "AutoModelForObjectDetection", "DetrImageProcessor")
        frames = next(iter(reader))
    processor.size["shortest_edge"] = 192
    (found,) = example_detect.detect(frames, model, processor, 0.9)
    outputs = model(**own_inputs(processor, list(frames.numpy())))
    (own,) = processor.post_process_object_detection(outputs, 0.9, [(400, 560)])
    assert [label for label, _ in found] == own["labels"].tolist()
    corners = [(x, y, x + width, y + height) for _, (x, y, width, height) in found]
    np.testing.assert_allclose(corners, own["boxes"].numpy().clip(0, [560, 400] * 2), atol=0.51)

    ((x, y, width, height),) = [
        box for label, box in found if model.config.id2label[label] == "cup"
    ]
    before, after = decoded(video)[1][0], decoded("out.mkv")[1][0]
    inside = np.s_[y + 8 : y + height - 8, x + 8 : x + width - 8]
    edges = [np.abs(np.diff(each[inside], axis=1)).max() for each in (before, after)]
    assert edges[1] < edges[0] / 4
    assert np.abs(after - before)[:, : x - 8].mean() < 4
    assert np.abs(after - before)[y : y + height, x].mean() > 40


def test_detect_keeps_the_timing_and_the_sound(run, video, small, device, capsys):
    flags = "--model", small / "detr", "--threshold", 0, "--batch_size", 2
    run("detect", video, "-o", "out.mkv", *flags, device=device)
    assert "detect: " in capsys.readouterr().err
    (_, before, tone), (times, after, sound) = decoded(video), decoded("out.mkv")
    assert times == TIMES
    np.testing.assert_array_equal(sound, tone)
    assert ((np.abs(after - before) > 40).mean(axis=(1, 2, 3)) > 0.02).all()


def test_a_damaged_image_is_named_and_the_rest_are_done(run, photos, small, device, capsys):
    whole = (photos / "cat.png").read_bytes()
    Path("cut.png").write_bytes(whole[:5000])
    Path(os.fsdecode(b"whole\xff.png")).write_bytes(whole)
    with pytest.raises(SystemExit, match=r"^1$"):
        run("classify", ".", "--model", small / "resnet", device=device)
    out, err = capsys.readouterr()
    assert [line.partition("\t")[0] for line in out.splitlines()] == [r"whole\udcff.png"]
    assert "Skipped: cannot read 'cut.png'" in err
    assert "2/2" in err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("classify absent", "No such file.*absent"),
        ("classify empty", "no images in 'empty'"),
        ("classify photos --model empty", "cannot load the model 'empty'"),
        ("classify photos --model ./no/such/folder", "cannot load the model"),
        ("classify photos --model small/detr", "needs DetrImageProcessor"),
        ("classify photos --model small/headless", "no weights for classifier"),
        ("detect absent.mp4 -o out.mp4", "No such file.*absent.mp4"),
        ("detect damaged.mp4 -o out.mp4", "cannot read 'damaged.mp4'"),
        ("detect in.mkv -o ./in.mkv", "would overwrite the input"),
        ("detect in.mkv -o out.txt", "must end in"),
        ("detect in.mkv -o out.mkv --threshold 90", "from 0 to 1"),
        ("detect in.mkv -o out.mkv --model small/resnet", "needs ConvNextImageProcessor"),
        ("detect in.mkv -o out.mkv --model small/square", "must resize the short side"),
        ("detect in.mkv -o out.mkv --model small/detr --only yeti", "no class 'yeti'"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_file(run, photos, video, small, command, message):
    for name, target in {"photos": photos, "in.mkv": video, "small": small}.items():
        Path(name).symlink_to(target)
    Path("empty").mkdir()
    Path("damaged.mp4").write_bytes(b"not a video")
    before = set(Path().iterdir())
    with pytest.raises(SystemExit, match=rf"\Aexample_\w+: error: .*{message}.*\Z"):
        run(*command.split())
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize("package", ["torch", "transformers"])
def test_a_missing_package_gets_its_install_command(run, photos, monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(SystemExit, match=rf"needs {package}; run: pip install 'treadle\[models\]'"):
        run("classify", photos)
