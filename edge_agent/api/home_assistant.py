"""Home Assistant's MQTT discovery. Every entity uses the topics that the device has anyway."""

import hashlib
import json
import re
from typing import get_args

from edge_agent import __version__
from edge_agent.alerts.broker import topic
from edge_agent.domain.alert import Rule
from edge_agent.service.device import Json

_SOFTWARE = "edge-agent"
_LAST_DAY = "{{ (utcnow() - timedelta(days=1)).isoformat() }}"


def identifier(device: str) -> str:
    """In the few characters that a discovery topic may have, yet different for each name."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", device)
    mark = "" if plain == device else f"_{hashlib.sha256(device.encode()).hexdigest()[:8]}"
    return f"edge_agent_{plain}{mark}"


def discovery(device: str, page: str | None) -> dict[str, str]:
    """The payload to retain, by its topic."""
    name = identifier(device)
    entities = _controls(device) | _news(device) | _health(device)
    about = {"identifiers": [name], "name": device, "model": _SOFTWARE, "sw_version": __version__}
    payload = {
        "device": about | ({"configuration_url": page} if page else {}),
        "origin": {"name": _SOFTWARE, "sw_version": __version__},
        "availability_topic": topic(device, "availability"),
        "qos": 1,
        "components": {key: e | {"unique_id": f"{name}_{key}"} for key, e in entities.items()},
    }
    return {f"homeassistant/device/{name}/config": json.dumps(payload)}


def _request(op: str, **values: str) -> str:
    return json.dumps({"id": "home-assistant", "op": op, **values})


def _from_status(device: str, platform: str, name: str, value: str, **more: object) -> Json:
    source = {"state_topic": topic(device, "status"), "value_template": f"{{{{ {value} }}}}"}
    return {"platform": platform, "name": name, **source, **more}


def _on_if(key: str) -> str:
    return f"'ON' if value_json.{key} else 'OFF'"


def _controls(device: str) -> dict[str, Json]:
    return {
        "armed": _from_status(
            *(device, "switch", "Armed", _on_if("armed")),
            icon="mdi:shield-home",
            command_topic=topic(device, "request"),
            payload_on=_request("arm"),
            payload_off=_request("disarm"),
            state_on="ON",
            state_off="OFF",
        ),
        "make_synopsis": {
            "platform": "button",
            "name": "Make a synopsis",
            "icon": "mdi:movie-open-play",
            "command_topic": topic(device, "request"),
            "command_template": _request("synopsis", since=_LAST_DAY),
        },
    }


def _news(device: str) -> dict[str, Json]:
    def event(leaf: str, key: str, types: tuple[str, ...], icon: str) -> Json:
        """The message's other keys become the event's attributes."""
        return {
            "platform": "event",
            "name": leaf.capitalize(),
            "icon": icon,
            "state_topic": topic(device, leaf),
            "event_types": types,
            "value_template": f"{{{{ dict(value_json, event_type=value_json.{key}) | tojson }}}}",
        }

    return {
        "alert": event("alert", "rule", get_args(Rule), "mdi:alarm-light"),
        "synopsis": event("synopsis", "state", ("done", "failed"), "mdi:movie-open-check"),
        "snapshot": {
            "platform": "image",
            "name": "Snapshot",
            "image_topic": topic(device, "snapshot"),
            "content_type": "image/jpeg",
        },
        "occupancy": _from_status(
            device, "binary_sensor", "Occupancy", _on_if("occupied"), device_class="occupancy"
        ),
    }


def _health(device: str) -> dict[str, Json]:
    def sensor(name: str, value: str, kind: str = "", unit: str = "") -> Json:
        measure = {"device_class": kind, "unit_of_measurement": unit} if kind else {}
        return _from_status(
            device, "sensor", name, f"value_json.{value}", state_class="measurement", **measure
        )

    entities = {
        "problem": _from_status(
            *(device, "binary_sensor", "Problem", _on_if("problems")),
            device_class="problem",
            json_attributes_topic=topic(device, "status"),
            json_attributes_template="{{ value_json.problems | tojson }}",
        ),
        "cameras": sensor(
            "Cameras online", "cameras | selectattr('state', 'eq', 'online') | list | count"
        ),
        "outbox": sensor("Unsent alerts", "outbox.values() | sum(attribute='waiting')"),
        "temperature": sensor("Temperature", "temperature", "temperature", "°C"),
        "memory": sensor("Memory", "memory.resident_mb", "data_size", "MB"),
        "disk_free": sensor("Disk free", "disk.free_mb", "data_size", "MB"),
        "lag": sensor("Lag", "rates.lag_seconds", "duration", "s"),
    }
    return {key: entity | {"entity_category": "diagnostic"} for key, entity in entities.items()}
