"""Models as bytes: our safetensors format, and pyKT's checkpoints."""

import json
import pickle
from dataclasses import asdict
from pathlib import Path

import safetensors.torch
import torch

from services.core.errors import DamagedModelError, InputError
from services.core.learning import Link
from services.tracing.items import Vocabulary
from services.tracing.model import NETWORKS, TracingModel
from services.tracing.network import Shape

FORMAT_VERSION = 1
PYKT_SIGNATURES = {"lstm_layer.weight_ih_l0": "dkt", "Mv0": "dkvmn", "position_emb.weight": "sakt"}
PYKT_WINDOW = 2000  # pyKT's DKT and DKVMN read a history of any length


def dump_model(model: TracingModel) -> bytes:
    description = {
        "format": FORMAT_VERSION,
        "kind": model.kind,
        "concepts": model.vocabulary.concepts,
        "questions": model.vocabulary.questions,
        "shape": asdict(model.network.shape) if model.network else None,
        "with_starter": model.starter is not None,
        "inferred_links": model.inferred_links,
    }
    weights = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    return safetensors.torch.save(weights, metadata={"recourse": json.dumps(description)})


def load_model(data: bytes, device: torch.device | str = "cpu") -> TracingModel:
    try:
        weights = safetensors.torch.load(data)
        # The library reads metadata only from files. It is JSON, after its length in eight bytes.
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        description = json.loads(header["__metadata__"]["recourse"])
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise DamagedModelError("This is not a tracing model saved by Recourse.") from error
    if not all(part.isfinite().all() for part in weights.values()):
        raise DamagedModelError("Some of this model's weights are not numbers.")
    if description["format"] != FORMAT_VERSION:
        raise InputError(
            f"This model has format {description['format']}, and this release reads {FORMAT_VERSION}."
        )
    model = TracingModel(
        description["kind"],
        Vocabulary(tuple(description["concepts"]), tuple(description["questions"])),
        Shape(**description["shape"]) if description["shape"] else None,
        with_starter=description["with_starter"],
        inferred_links=[Link(*link) for link in description["inferred_links"]],
    )
    model.load_state_dict(weights)
    return model.to(device)


def load_pykt(path: str | Path, *, heads: int | None = None) -> TracingModel:
    """Load a pyKT state dict of DKT, DKVMN or SAKT, without running any pickled code.

    Its concepts are its row numbers. SAKT's weights do not show its number of attention heads, so `heads`
    must.
    """
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, IndexError, ValueError) as error:
        raise InputError(f"{path} is not a PyTorch state dict that holds weights only.") from error
    kinds = [kind for name, kind in PYKT_SIGNATURES.items() if isinstance(state, dict) and name in state]
    unsupported = InputError(f"{path} is not a pyKT checkpoint of DKT, DKVMN or SAKT.")
    if not kinds:
        raise unsupported
    try:
        fields, weights = NETWORKS[kinds[0]].from_pykt(state)
    except KeyError as error:
        raise unsupported from error
    if sum(part.numel() for part in weights.values()) != sum(part.numel() for part in state.values()):
        raise unsupported  # a relative of these models, with layers that would be ignored
    if kinds[0] == "sakt":
        if heads is None or heads < 1 or fields["size"] % heads:
            raise InputError(
                f"SAKT needs heads: pyKT's num_attn_heads, a divisor of its size {fields['size']}."
            )
        fields["heads"] = heads
    vocabulary = Vocabulary(tuple(str(row) for row in range(len(weights["answer.concepts"]))))
    model = TracingModel(kinds[0], vocabulary, Shape(**{"window": PYKT_WINDOW} | fields), with_starter=False)
    blank = model.state_dict()
    try:
        model.load_state_dict(
            {name: part for name, part in blank.items() if not part.numel()}
            | {f"network.{name}": part for name, part in weights.items()}
        )
    except RuntimeError as error:
        raise unsupported from error
    return model
