"""What pictures show, according to an image-text model. Needs the extra `semantic`."""

import os
import threading
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import islice
from typing import Any

import numpy as np
from cachetools import LRUCache, cached
from PIL import Image

from unieval.cache.rows import RowCache
from unieval.cache.shelves import key_of, shelf
from unieval.core.errors import InputError, refused
from unieval.imaging.measuring import Measurement

DEFAULT_MODEL = "google/siglip-base-patch16-224"
MODEL_VARIABLE = "UNIEVAL_CONCEPT_MODEL"
INSTALL = 'pip install ".[semantic]"'
_PROMPTS = ("a photo of {}.", "this is a photo of {}.", "{}")
_PIXELS = 448
_CPU_BATCH, _GPU_BATCH = 16, 64
_GPU_IS_FULL = (
    "The GPU has no room for the image-text model. Free it, or hide it with CUDA_VISIBLE_DEVICES=-1."
)

# A name on the Hugging Face Hub or a folder; None is the operator's.
ModelName = str | os.PathLike[str] | None


def is_installed() -> bool:
    return all(find_spec(package) for package in ("torch", "transformers"))


def model_name(model: ModelName = None) -> str:
    return os.fspath(model or os.environ.get(MODEL_VARIABLE) or DEFAULT_MODEL)


class _Encoder:
    """A SigLIP- or CLIP-style model. Neither code nor pickles that come with one are ever run."""

    def __init__(self, name: str) -> None:
        import torch
        from transformers import AutoModel, AutoProcessor

        model = AutoModel.from_pretrained(name, trust_remote_code=False, use_safetensors=True).eval()
        if not hasattr(model, "get_text_features") or not hasattr(model, "get_image_features"):
            raise ValueError("it does not take both pictures and text")
        self._processor = AutoProcessor.from_pretrained(name, trust_remote_code=False)
        self._in_use = threading.Lock()
        # A name or folder can come to hold other weights, so the cache goes by a sample of them.
        samples = [weights.detach().flatten()[:64].float().numpy() for weights in model.parameters()]
        gpu = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
        settings = self._processor.image_processor.to_json_string(), model.config.to_json_string()
        self.fingerprint = key_of(settings, samples, str(gpu)).hex()
        self.batch = _CPU_BATCH if gpu is None else _GPU_BATCH
        with refused(_GPU_IS_FULL, torch.OutOfMemoryError):
            self._model = model if gpu is None else model.to(gpu)

    def pictures(self, pictures: Sequence[Image.Image]) -> np.ndarray:
        """Other threads prepare their pictures while the model is busy."""
        inputs = self._processor.image_processor(images=list(pictures), return_tensors="pt")
        return self._encode("get_image_features", inputs)

    def texts(self, texts: list[str]) -> np.ndarray:
        length = self._model.config.text_config.max_position_embeddings  # SigLIP was trained fully padded
        options = {"padding": "max_length", "truncation": True, "max_length": length}
        with self._in_use:
            inputs = self._processor(text=texts, return_tensors="pt", **options)
        return self._encode("get_text_features", inputs)

    def _encode(self, tower: str, inputs: Any) -> np.ndarray:
        import torch

        with self._in_use, torch.inference_mode(), refused(_GPU_IS_FULL, torch.OutOfMemoryError):
            output = getattr(self._model, tower)(**inputs.to(self._model.device))
        vectors = getattr(output, "pooler_output", output).float().cpu().numpy()
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@cached(LRUCache(1), condition=threading.Condition())
def _encoder(name: str) -> _Encoder:
    if not is_installed():
        raise InputError(f"Concepts need the extra “semantic”. In a clone of unieval, run: {INSTALL}")
    try:
        return _Encoder(name)
    except InputError:
        raise
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"The image-text model {name} cannot be loaded ({cause}). Set {MODEL_VARIABLE} to the name or "
            "the folder of a SigLIP or CLIP model with safetensors weights."
        ) from error


def meanings(model: ModelName = None) -> Measurement:
    """A unit vector for each of a dataset's pictures."""
    encoder = _encoder(model_name(model))
    doing = "Looking for concepts in the pictures"
    return Measurement(encoder.fingerprint, doing, _PIXELS, encoder.pictures, encoder.batch)


def embed(pictures: Sequence[Image.Image], origins: set[str] | None) -> np.ndarray:
    """A unit vector for each RGB crop. The model sees no pixels again that the cache still holds."""
    encoder = _encoder(model_name())
    keys = [key_of(picture.size, picture.tobytes()) for picture in pictures]
    with RowCache(shelf("crops", encoder.fingerprint), origins) as kept:
        known = {keys[at]: vector for at, vector in kept.find(keys).items()}
        new = (each for each in dict(zip(keys, pictures, strict=True)).items() if each[0] not in known)
        while batch := dict(islice(new, encoder.batch)):
            for key, vector in zip(batch, encoder.pictures(list(batch.values())), strict=True):
                known[key] = vector
                kept.add((key, key), vector)
    return np.array([known[key] for key in keys])


def embed_concept(concept: str, model: ModelName = None) -> np.ndarray:
    """The direction, among pictures' vectors, of a few ways to say it."""
    return _encoder(model_name(model)).texts([prompt.format(concept) for prompt in _PROMPTS]).mean(axis=0)
