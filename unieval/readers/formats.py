import numpy as np
import pandas as pd
from unieval.readers import classification, coco, tables
from unieval.readers.json_text import json_bytes
from unieval.readers.sources import Files, is_picture


def read_side(source, role, columns, true_classes=None):
    title = "The ground truth" if role == "truth" else "The predictions"
    if isinstance(source, pd.DataFrame):
        return classification.read_table(tables.from_frame(source, title), role, true_classes)
    if isinstance(source, dict) or (isinstance(source, list) and (not source or isinstance(source[0], dict))):
        return coco.read_in_memory(source, title, role)
    if not isinstance(source, Files):
        return classification.read_array(source, title, role)
    names = [n for n in source.entries if not is_picture(n)]
    if not names:
        return classification.read_class_folders(source, list(source.entries))
    name = names[0]
    head = source.head(name, 20).strip()
    if head.startswith(b"\x93NUMPY"):
        return classification.read_array(classification.load_array(source, name), name, role)
    if head.startswith(b"["):
        return coco.read_results(json_bytes(source, name), name)
    if head.startswith(b"{"):
        return coco.read_document(json_bytes(source, name), name, role, lambda: json_bytes(source, name))
    return classification.read_table(tables.read_table(source, name), role, true_classes)
