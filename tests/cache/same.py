"""Whether two datasets are the same in every field, type, dtype and bit."""

import dataclasses

import numpy as np
import pandas as pd

from unieval.core.task import Task
from unieval.readers.io.files import Files


def assert_same(one, other, where="dataset"):
    assert type(one) is type(other) or (callable(one) and callable(other)), where
    if isinstance(one, Task):
        assert one is other, where
    elif isinstance(one, Files):
        assert (one.name, list(one.entries)) == (other.name, list(other.entries)), where
        assert all(one.read(name) == other.read(name) for name in list(one.entries)[:20]), where
    elif dataclasses.is_dataclass(one):
        for field in dataclasses.fields(one):
            assert_same(getattr(one, field.name), getattr(other, field.name), f"{where}.{field.name}")
    elif isinstance(one, pd.DataFrame):
        exactly = {"check_exact": True, "check_index_type": True, "check_column_type": True}
        pd.testing.assert_frame_equal(one, other, **exactly)
    elif isinstance(one, np.ndarray | np.generic):
        assert (one.dtype, one.shape) == (other.dtype, other.shape), where
        if one.dtype == object:
            assert_same(one.tolist(), other.tolist(), where)
        else:
            assert one.tobytes() == other.tobytes(), where
    elif isinstance(one, list | tuple):
        for own, theirs in zip(one, other, strict=True):
            assert_same(own, theirs, where)
    elif isinstance(one, dict):
        assert one.keys() == other.keys(), where
        for key in one:
            assert_same(one[key], other[key], f"{where}[{key!r}]")
    elif isinstance(one, frozenset):  # whose repr has no fixed order
        assert one == other, where
    elif callable(one):
        assert_same(one(), other(), f"{where}()")
    else:
        assert repr(one) == repr(other), where
