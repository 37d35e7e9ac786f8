"""What the vision examples share: flags, errors, loading a model, and the end of preprocessing."""

import argparse
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import treadle as td
import treadle.cv as cv
from treadle._extras import import_extra
from treadle.examples._runner import INTERRUPTED, Parser, positive

# A preprocessor's configuration names its filter by Pillow's number.
FILTERS = {
    1: cv.Interp.LANCZOS,
    2: cv.Interp.LINEAR,
    3: cv.Interp.CUBIC,
    4: cv.Interp.BOX,
    5: cv.Interp.HAMMING,
}


def make_parser(name: str, description: str | None, model: str, batch_size: int) -> Parser:
    parser = Parser(f"example_{name}", description=description)
    parser.add_argument(
        "--model", default=model, help=f"a name on the hub, or a folder (default: {model})"
    )
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: a GPU, else the CPU)")
    parser.add_argument(
        "--batch_size",
        type=positive,
        default=batch_size,
        help=f"images for each run of the model (default: {batch_size})",
    )
    return parser


def run(parser: Parser, main: Callable[[argparse.Namespace], None]) -> None:
    """Calls `main` on the chosen device. What the user can put right is reported in one line."""
    arguments = parser.parse_args()
    try:
        with td.ScopedDevice(arguments.device):
            main(arguments)
    except (ImportError, MemoryError, OSError, RuntimeError, ValueError) as error:
        sys.exit(f"{parser.prog}: error: {_first_line(error)}")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(INTERRUPTED)


def require(module: str) -> Any:
    return import_extra(module, "models", "This example")


def load(name: str, model_class: str, processor_class: str) -> tuple[Any, Any]:
    """A float32 model on the current device, and its preprocessor, from the hub or a folder."""
    torch, transformers = require("torch"), require("transformers")
    device = td.get_device()
    if device.is_cuda and not torch.cuda.is_available():
        raise RuntimeError(f"this torch cannot use {device}; pass --device cpu")
    transformers.logging.set_verbosity_error()
    try:
        processor = transformers.AutoImageProcessor.from_pretrained(name)
        # Another kind of preprocessor takes other steps, so the answers would be silently wrong.
        if type(processor).__name__.removesuffix("Pil") != processor_class:
            raise ValueError(f"it needs {type(processor).__name__}, not {processor_class}")
        resizes = processor.do_resize and processor.size.get("shortest_edge")
        if not resizes or processor.resample not in FILTERS:
            raise ValueError("its preprocessor must resize the short side, with a smoothing filter")
        model, report = getattr(transformers, model_class).from_pretrained(
            name, dtype=torch.float32, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ValueError(f"it has no weights for {min(report['missing_keys'])}")
    except ImportError as error:
        raise ImportError(
            f"the model {name!r} needs more packages; run: pip install 'treadle[models]'"
        ) from error
    except Exception as error:  # the hub, its HTTP client and safetensors each have their own
        raise OSError(f"cannot load the model {name!r}: {_first_line(error)}") from error
    return model.requires_grad_(False).to(td.device_to_torch(device)), processor


def normalized(images: cv.Tensor, processor: Any) -> cv.Tensor:
    """NHWC bytes as the NCHW floats that the processor's model expects."""
    scale = processor.rescale_factor if processor.do_rescale else 1
    x = cv.convertto(images, np.float32, scale=scale)
    if processor.do_normalize:
        mean, deviation = processor.image_mean, processor.image_std
        x = cv.normalize(x, mean, deviation, cv.NormalizeFlags.SCALE_IS_STDDEV)
    return cv.reformat(x, "NCHW")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
