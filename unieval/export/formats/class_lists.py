"""Numbers for classes, and a new class's entry in the files that list their names."""

import json
import re
from typing import Any

import yaml

from unieval.export.editing.json_tree import JsonFile
from unieval.export.editing.text import Encoding, LineFile, line_end
from unieval.export.formats.writer import Unwritable, WriteJob
from unieval.readers.contents import Contents
from unieval.readers.io.files import suffix
from unieval.readers.keys import Key, as_key
from unieval.readers.origin import TruthFiles


def class_number(job: WriteJob, name: str) -> Key:
    """A class that the truth lacks gets the next number, so that no other class's changes."""
    ids = job.raw.class_ids or ()
    if name in job.classes:
        return ids[job.classes[name]]
    if job.raw.class_names is None:
        if not isinstance(as_key(name), int):
            raise Unwritable(f'its classes are numbers with no list of names, so "{name}" has no number')
        return as_key(name)
    if name not in job.more_classes.values():
        number = max(key for key in (*ids, *job.more_classes) if isinstance(key, int)) + 1
        job.more_classes[number] = name
        lists = class_lists(job.origin.truth)
        for file in lists:
            written = job.written.get(file)
            job.written[file] = _with_class(
                file, written if isinstance(written, bytes) else job.read(file), name
            )
        where = f"It was added to {' and '.join(lists)}." if lists else "Add it to your list of class names."
        job.note(f'"{name}" is a new class, with the number {number}. {where}')
    return next(number for number, its in job.more_classes.items() if its == name)


def class_lists(truth: TruthFiles) -> list[str]:
    if truth.names_file is None:
        return []
    contents = Contents(truth.files)
    return contents.class_lists(next(one for one in contents.sets if one.name == truth.names_file))


def _with_class(file: str, data: bytes, name: str) -> bytes:
    if suffix(file) == ".json":
        return _json_with(data, name)
    if suffix(file) not in (".yaml", ".yml", ".data"):
        (lines := LineFile(data)).add(name)
        return lines.to_bytes()
    encoding = Encoding.of(data)
    text = encoding.decode(data)
    text = text if suffix(file) == ".data" else _yaml_with(text, name)
    count = re.compile(r"^((?:nc\s*:|classes\s*=)\s*)(\d+)", re.MULTILINE)
    return encoding.encode(count.sub(lambda found: f"{found[1]}{int(found[2]) + 1}", text))


def _yaml_with(text: str, name: str) -> str:
    document: Any = yaml.compose(text, yaml.BaseLoader)
    names = next(value for key, value in document.value if key.value == "names")
    entry, is_mapping = json.dumps(name, ensure_ascii=False), isinstance(names, yaml.MappingNode)
    first, last = names.value[-1] if is_mapping else names.value[-1:] * 2
    if is_mapping:
        entry = f"{max(int(key.value) for key, _ in names.value) + 1}: {entry}"
    end = last.end_mark.index
    if names.flow_style:
        return f"{text[:end]}, {entry}{text[end:]}"
    margin = text[first.start_mark.index - first.start_mark.column : first.start_mark.index]
    end += len(re.split(r"[\r\n]", text[end:], maxsplit=1)[0])
    return f"{text[:end]}{line_end(text)}{margin}{entry}{text[end:]}"


def _json_with(data: bytes, name: str) -> bytes:
    file = JsonFile(data)
    keys = () if file.root.is_list else ("names", "id2label", "classes", "categories")
    names = next((file.root[key] for key in keys if key in file.root), file.root)
    listed = names.value
    if isinstance(listed, list) and isinstance(last := listed[-1], dict):
        names.append(
            ({"id": max(int(each["id"]) for each in listed) + 1} if "id" in last else {}) | {"name": name}
        )
    elif isinstance(listed, list):
        names.append(name)
    elif all(key.isdecimal() for key in listed):
        names[str(max(map(int, listed)) + 1)] = name
    else:
        names[name] = max(map(int, listed.values())) + 1
    return file.to_bytes()
