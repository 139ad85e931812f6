"""A visitor to the matrix that speaks Streamlit's protocol, and draws nothing."""

import json
import random
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks.visitor import Choices

_PATIENCE = 120  # seconds


class LightVisitor:
    """Each action returns the seconds until its result came, once the whole page has."""

    def __init__(self, link: str, seed: int) -> None:
        address = urlsplit(link)
        self._socket = connect(f"ws://{address.netloc}/_stcore/stream", max_size=None, proxy=None)
        self._page, self._query = address.path.strip("/"), address.query
        self._page_hash = ""
        self._widgets: dict[str, tuple[str, str]] = {}  # by key: its id, and its fragment's
        self._choices = Choices(random.Random(seed))
        self.errors = 0
        self._rerun("matrix")
        self._rerun("matrix", "filters", bool_value=True)

    def _rerun(self, awaited: str, key: str | None = None, **value: Any) -> float:
        message = BackMsg()
        wanted = message.rerun_script
        wanted.page_name, wanted.query_string = self._page, self._query
        wanted.page_script_hash = self._page_hash
        if key:
            widget, wanted.fragment_id = self._widgets[key]
            if "json_trigger_value" in value:  # a component has its state, and a widget for its events
                wanted.widget_states.widgets.add(id=widget, json_value="{}")
                widget = f"$$STREAMLIT_INTERNAL_KEY_{widget}__events"
            wanted.widget_states.widgets.add(id=widget, **value)
        start, arrived = time.perf_counter(), None
        self._socket.send(message.SerializeToString())
        while True:
            answer = ForwardMsg.FromString(self._socket.recv(_PATIENCE))
            if self._read(answer) == awaited:
                arrived = time.perf_counter()
            if (
                answer.HasField("script_finished")
                and answer.script_finished != answer.FINISHED_EARLY_FOR_RERUN
            ):
                self.errors += arrived is None
                return (arrived or time.perf_counter()) - start

    def _read(self, answer: ForwardMsg) -> str | None:
        """The key of the widget that it draws, if any."""
        if answer.HasField("page_info_changed"):
            self._query = answer.page_info_changed.query_string
        if answer.HasField("navigation"):
            self._page_hash = answer.navigation.page_script_hash
        element = answer.delta.new_element
        self.errors += element.HasField("exception") or element.alert.format == Alert.ERROR
        kind = element.WhichOneof("type")
        widget = getattr(getattr(element, kind), "id", "") if kind else answer.delta.add_block.expandable.id
        if not widget:
            return None
        key = widget.split("-", 2)[-1]
        self._widgets[key] = widget, answer.delta.fragment_id
        return key

    def _change(self, awaited: str, key: str, **value: Any) -> float:
        """A change that the server ignored would be quick, so it counts as an error."""
        before = self._query
        seconds = self._rerun(awaited, key, **value)
        self.errors += self._query == before
        return seconds

    def _send(self, awaited: str, key: str, payload: Any) -> float:
        event = json.dumps([{"event": "event", "value": json.dumps(payload)}])
        return self._change(awaited, key, json_trigger_value=event)

    def switch_mode(self) -> float:
        return self._change("matrix", "matrix-mode", string_array_value={"data": [self._choices.mode()]})

    def move_threshold(self) -> float:
        confidence = round(self._choices.threshold(), 2)
        return self._change("matrix", "confidence", double_array_value={"data": [confidence]})

    def filter(self) -> float:
        return self._send("matrix", "ranges", ["size", self._choices.edge(), 20])

    def click_cell(self) -> float:
        at = self._choices.cell()
        return self._send("matrix-grid", "matrix", ["pick", at, at, None])

    @property
    def actions(self) -> tuple[Callable[[], float], ...]:
        return self.switch_mode, self.move_threshold, self.filter, self.click_cell

    def leave(self) -> None:
        self._socket.close()
