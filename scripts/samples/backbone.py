"""The first three stages of an ImageNet ResNet-18, frozen."""

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

INPUT_SIZE = (320, 240)
CHANNELS = (64, 128, 256)
IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406])
IMAGENET_STD = torch.tensor([0.229, 0.224, 0.225])


class Backbone:
    def __init__(self) -> None:
        self.weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))

    def __call__(self, image: Image.Image) -> list[Tensor]:
        """Feature maps at strides 4, 8 and 16, each a batch of one."""
        pixels = torch.from_numpy(np.array(image.resize(INPUT_SIZE, Image.Resampling.BILINEAR))) / 255
        x = ((pixels - IMAGENET_MEAN) / IMAGENET_STD)[None].permute(0, 3, 1, 2)
        x = functional.max_pool2d(self.convolve(x, "conv1", "bn1", 2).relu(), 3, 2, 1)
        maps = []
        for stage, stride in (("layer1", 1), ("layer2", 2), ("layer3", 2)):
            x = self.block(self.block(x, f"{stage}.0", stride), f"{stage}.1", 1)
            maps.append(x)
        return maps

    def block(self, x: Tensor, name: str, stride: int) -> Tensor:
        residual = self.convolve(x, f"{name}.conv1", f"{name}.bn1", stride).relu()
        residual = self.convolve(residual, f"{name}.conv2", f"{name}.bn2", 1)
        if stride > 1:
            x = self.convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return (x + residual).relu()

    def convolve(self, x: Tensor, convolution: str, norm: str, stride: int) -> Tensor:
        kernel = self.weights[f"{convolution}.weight"]
        x = functional.conv2d(x, kernel, stride=stride, padding=kernel.shape[-1] // 2)
        mean, variance, scale, shift = (
            self.weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
        )
        return functional.batch_norm(x, mean, variance, scale, shift)
