"""A sentence embedding model from the Hugging Face hub or a folder. No text is sent anywhere."""

import json
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache, TTLCache, cached
from huggingface_hub import snapshot_download
from huggingface_hub.utils import disable_progress_bars
from sklearn.preprocessing import normalize

Embed = Callable[[Sequence[str]], np.ndarray]
"""Gives a row of length 1 for each text, such that texts of like meaning have like rows."""

_POOLING_FILE = "1_Pooling/config.json"
_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", _POOLING_FILE]
_RETRY_SECONDS = 3600
_OPENING_TOKENS, _CLOSING_TOKENS = 48, 80  # what is read of a long text
_BATCH = 16

# By folder and text. A course's next suggestions then cost only its new questions.
_vectors: LRUCache[tuple[Path, str], np.ndarray] = LRUCache(maxsize=30_000)


class ModelUnavailableError(Exception):
    """The model could not be fetched or read."""


class Encoder:
    """An `Embed`. It fetches and reads the model only when it is needed, and frees it when it is dropped."""

    def __init__(self, model: str, *, wait_seconds: float) -> None:
        self._model, self._wait_seconds = model, wait_seconds

    @cached_property
    def _folder(self) -> Path:
        return Path(self._model) if Path(self._model).is_dir() else _fetch(self._model, self._wait_seconds)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return _load(self._folder)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        known = {text: _vectors[self._folder, text] for text in texts if (self._folder, text) in _vectors}
        if new := sorted(set(texts) - known.keys(), key=lambda text: (len(text), text)):
            try:
                known.update(zip(new, self._embed(new), strict=True))
            except Exception as error:  # the library raises many kinds for a model that it cannot use
                raise ModelUnavailableError(f"{self._folder} cannot be used: {error}") from error
            _vectors.update({(self._folder, text): known[text] for text in new})
        return np.array([known[text] for text in texts])

    def _embed(self, texts: Sequence[str]) -> np.ndarray:
        import torch  # these take seconds to import, which a job with no model need not spend

        tokenizer, network = self._loaded
        by_first_token, rows = _pools_by_first_token(self._folder), []
        for start in range(0, len(texts), _BATCH):
            tokens = tokenizer(list(texts[start : start + _BATCH]), verbose=False)["input_ids"]
            kept = [each[:_OPENING_TOKENS] + each[_OPENING_TOKENS:][-_CLOSING_TOKENS:] for each in tokens]
            batch = tokenizer.pad({"input_ids": kept}, return_tensors="pt")
            with torch.inference_mode():
                states = network(**batch).last_hidden_state
            rows.append(
                states[:, 0] if by_first_token else (states * batch["attention_mask"][..., None]).sum(1)
            )
        return normalize(torch.cat(rows).numpy())


def _load(folder: Path) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    network = AutoModel.from_pretrained(folder, dtype="float32", use_safetensors=True, **safely)
    return AutoTokenizer.from_pretrained(folder, **safely), network


def _pools_by_first_token(folder: Path) -> bool:
    """Read how the model sums up a text, as Sentence Transformers records it. The default is the mean."""
    with suppress(FileNotFoundError):
        pooling = json.loads((folder / _POOLING_FILE).read_text())
        return bool(pooling.get("pooling_mode_cls_token")) or pooling.get("pooling_mode") == "cls"
    return False


class _Download(threading.Thread):
    """A download that goes on after its job has stopped waiting, for a later job to use."""

    def __init__(self, model: str) -> None:
        super().__init__(daemon=True)
        self.model, self.fault = model, "it has not finished downloading"
        self.folder: Path | None = None

    def run(self) -> None:
        try:
            disable_progress_bars()
            self.folder = Path(snapshot_download(self.model, allow_patterns=_FILES))
        except Exception as error:  # whatever the network or the hub does
            self.fault = f"{type(error).__name__}: {error}"


@cached(TTLCache(maxsize=4, ttl=_RETRY_SECONDS))
def _download(model: str, wait_seconds: float) -> _Download:
    """Start a download and wait a while for it, at most once an hour."""
    download = _Download(model)
    download.start()
    download.join(wait_seconds)
    return download


def _fetch(model: str, wait_seconds: float) -> Path:
    with suppress(OSError, ValueError):  # the hub is not asked about a model that is here
        folder = Path(snapshot_download(model, allow_patterns=_FILES, local_files_only=True))
        if all((folder / name).exists() for name in _FILES if name != _POOLING_FILE):
            return folder
    download = _download(model, wait_seconds)
    if download.folder is None:
        raise ModelUnavailableError(f"{model} is no folder, and could not be fetched: {download.fault}")
    return download.folder
