"""An MQTT client that keeps what it hears."""

import itertools
import json
import secrets
import threading
import time
from typing import Any, NamedTuple, Self

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from tools.rig.servers import LOOPBACK, wait_for


class Heard(NamedTuple):
    time: float
    message: MQTTMessage


class Listener:
    def __init__(self, port: int, device: str = "porch") -> None:
        self.heard: list[Heard] = []
        self.prefix = f"edge-agent/{device}/"
        self.client = Client(CallbackAPIVersion.VERSION2, secrets.token_hex(), protocol=MQTTv5)
        self.client.reconnect_delay_set(0.1, 0.2)  # type: ignore[arg-type]
        self._port, self._subscribed, self._ids = port, threading.Event(), itertools.count()

    def __enter__(self) -> Self:
        self.client.on_connect = lambda client, *_: client.subscribe("#", 1)
        self.client.on_subscribe = lambda *_: self._subscribed.set()
        self.client.on_message = lambda _c, _u, m: self.heard.append(Heard(time.monotonic(), m))
        session = Properties(PacketTypes.CONNECT)
        session.SessionExpiryInterval = 600
        self.client.connect(LOOPBACK, self._port, properties=session)
        self.client.loop_start()
        wait_for(self._subscribed.is_set)
        return self

    def __exit__(self, *_: object) -> None:
        self.client.disconnect()
        self.client.loop_stop()

    def on(self, leaf: str) -> list[Heard]:
        return [heard for heard in self.heard if heard.message.topic == self.prefix + leaf]

    def payloads(self, leaf: str) -> list[bytes]:
        return [bytes(heard.message.payload) for heard in self.on(leaf)]

    def json(self, leaf: str) -> list[Any]:
        return [json.loads(payload) for payload in self.payloads(leaf)]

    def send(self, payload: str | bytes, **options: Any) -> None:
        self.client.publish(self.prefix + "request", payload, **options)

    def ask(self, op: str, **values: object) -> dict[str, Any]:
        name = f"ask-{next(self._ids)}"
        self.send(json.dumps({"id": name, "op": op, **values}), qos=1)
        return wait_for(lambda: next((r for r in self.json("response") if r["id"] == name), None))
