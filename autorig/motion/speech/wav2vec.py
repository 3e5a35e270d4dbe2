"""The words of an utterance by a wav2vec 2.0 network of the base size, which bears noise better than PocketSphinx.

K counts its frames, of 20 ms.
"""

import itertools
import json
import os
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import erf, softmax

from autorig.arrays import Floats
from autorig.errors import AutorigError, InputError
from autorig.extras import require

_FILES = ("model.safetensors", "vocab.json")
_STRIDES, _LAYERS, _HEADS, _GROUPS = (5, 2, 2, 2, 2, 2, 2), 12, 12, 16
_WORD_BREAK = "|"
Weights = dict[str, Floats]


def transcript(model: str, samples: Floats) -> str:
    """Of (N,) samples at 16 kHz. `model` is a folder, or the name of a model on the Hugging Face hub."""
    weights, letters = _loaded(model)
    try:
        likeliest = _linear(weights, "lm_head", _encoded(weights, _features(weights, samples))).argmax(1)
    except (KeyError, ValueError) as error:
        raise InputError(
            f"{model}: this is no wav2vec2 base model. Give one like facebook/wav2vec2-base-960h."
        ) from error
    spelled = (letters[int(number)] for number, _ in itertools.groupby(likeliest))
    return "".join(letter for letter in spelled if len(letter) == 1).replace(_WORD_BREAK, " ")


@lru_cache(1)
def _loaded(model: str) -> tuple[Weights, dict[int, str]]:
    load, is_folder = require("safetensors.numpy", "listen").load_file, os.path.isdir(model)  # noqa: PTH112
    fetch = (
        (lambda folder, name: Path(folder, name)) if is_folder else require("huggingface_hub", "listen").hf_hub_download
    )
    try:
        stored, vocabulary = (fetch(model, name) for name in _FILES)
        weights = {name.removeprefix("wav2vec2."): each for name, each in load(stored).items()}
        return weights, {number: letter for letter, number in json.loads(Path(vocabulary).read_bytes()).items()}
    except Exception as error:  # of the hub's own types, and its HTTP client's
        fault = str(error).strip().partition("\n")[0]
        raise AutorigError(
            f"{model}: cannot be loaded ({fault}). Give a folder with {' and '.join(_FILES)}."
        ) from error


def _linear(weights: Weights, name: str, values: Floats) -> Floats:
    return np.asarray(values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"])


def _normed(weights: Weights, name: str, values: Floats, axis: int = 1) -> Floats:
    level = (values - values.mean(axis, keepdims=True)) / np.sqrt(values.var(axis, keepdims=True) + 1e-5)
    return np.asarray(level * weights[f"{name}.weight"] + weights[f"{name}.bias"])


def _gelu(values: Floats) -> Floats:
    return np.asarray(values * (1 + erf(values * 0.5**0.5)) / 2)


def _convolved(values: Floats, kernel: Floats, stride: int = 1) -> Floats:
    """(K, out) from (N, in) values and an (out, in, width) kernel."""
    windows = sliding_window_view(values, kernel.shape[2], axis=0)[::stride]
    return np.asarray(windows.reshape(len(windows), -1) @ kernel.reshape(len(kernel), -1).T)


def _features(weights: Weights, samples: Floats) -> Floats:
    """(K, 768)"""
    values = ((samples - samples.mean()) / (samples.std() + 1e-7)).astype(np.float32)[:, None]
    for index, stride in enumerate(_STRIDES):
        layer = f"feature_extractor.conv_layers.{index}"
        values = _convolved(values, weights[f"{layer}.conv.weight"], stride)
        values = _gelu(values if index else _normed(weights, f"{layer}.layer_norm", values, axis=0))
    return _linear(weights, "feature_projection.projection", _normed(weights, "feature_projection.layer_norm", values))


def _encoded(weights: Weights, values: Floats) -> Floats:
    gain, way, bias = (weights[f"encoder.pos_conv_embed.conv.{name}"] for name in ("weight_g", "weight_v", "bias"))
    kernel = gain * way / np.sqrt((way**2).sum((0, 1), keepdims=True))
    padded = np.pad(values, ((kernel.shape[2] // 2, kernel.shape[2] // 2 - 1), (0, 0)))
    places = np.hstack(list(map(_convolved, np.split(padded, _GROUPS, axis=1), np.split(kernel, _GROUPS))))
    values = _normed(weights, "encoder.layer_norm", values + _gelu(places + bias))
    for layer in (f"encoder.layers.{index}" for index in range(_LAYERS)):
        queries, keys, contents = (
            _linear(weights, f"{layer}.attention.{name}_proj", values).reshape(len(values), _HEADS, -1).swapaxes(0, 1)
            for name in "qkv"
        )
        mixed = (softmax(queries @ keys.mT / keys.shape[2] ** 0.5, axis=2) @ contents).swapaxes(0, 1)
        values = values + _linear(weights, f"{layer}.attention.out_proj", mixed.reshape(values.shape))
        values = _normed(weights, f"{layer}.layer_norm", values)
        inner = _gelu(_linear(weights, f"{layer}.feed_forward.intermediate_dense", values))
        values = values + _linear(weights, f"{layer}.feed_forward.output_dense", inner)
        values = _normed(weights, f"{layer}.final_layer_norm", values)
    return values
