"""Arrays, in .npy files or in memory."""

import io
from typing import Any

import numpy as np

from unieval.core.errors import InputError, refused
from unieval.readers.io.files import Files


def load_array(files: Files, name: str) -> np.ndarray:
    """A .npy file, as a view of its bytes. Nothing in it is unpickled."""
    data, source = files.read(name), files.title(name)
    stream = io.BytesIO(data)
    with refused(f"{source} is a damaged or cut-off .npy file. Save it again.", Exception):
        is_first_version = np.lib.format.read_magic(stream) == (1, 0)
        read_header = (
            np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
        )
        shape, by_column, dtype = read_header(stream)
        if not dtype.hasobject:
            return np.frombuffer(data, dtype, offset=stream.tell()).reshape(
                shape, order="F" if by_column else "C"
            )
    raise InputError(f"{source} holds pickled objects, which are not supported. Save numbers or text in it.")


def is_array(data: Any) -> bool:
    """An array or tensor of any library. pandas' tables and series have their own readers."""
    return hasattr(data, "ndim") and hasattr(data, "dtype") and not hasattr(data, "iloc")


def as_array(data: Any, source: str) -> np.ndarray:
    """Lists, and tensors with a gradient, in any precision and on any device. It may share their memory."""
    try:
        return _on_host(data)
    except (ValueError, TypeError, RuntimeError) as error:
        if is_array(data):
            raise InputError(f"{source}: this {type(data).__name__} gives no numbers ({error}).") from error
        raise InputError(
            f"{source}: expected an array, with the same count of values in every row."
        ) from error


def _on_host(data: Any) -> np.ndarray:
    if type(data) is np.ndarray and data.dtype.kind != "V":
        return data
    if hasattr(data, "detach"):
        return _from_tensor(data)
    if isinstance(data, list | tuple) and data and _holds_tensors(data):
        return np.array([_on_host(item) for item in data])
    values = np.asarray(
        data.get() if hasattr(data, "__cuda_array_interface__") and hasattr(data, "get") else data
    )
    return values.astype(np.float32) if values.dtype.kind == "V" and not values.dtype.names else values


def _from_tensor(tensor: Any) -> np.ndarray:
    try:
        return tensor.numpy(force=True)  # torch's one call for all three steps
    except TypeError:
        tensor = tensor.detach().cpu()
    try:
        return tensor.numpy()
    except TypeError:  # numpy has no bfloat16 or float8
        return tensor.float().numpy()


def _holds_tensors(data: Any) -> bool:
    while isinstance(data, list | tuple) and data:
        data = data[0]
    return is_array(data) and not isinstance(data, np.ndarray | np.generic)
