"""Heat, power and memory, as Linux reports them."""

import re
from contextlib import suppress
from pathlib import Path

SYSFS = Path("/sys")
HOT_CELSIUS = 80


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text().strip()
    return ""


def temperature() -> float | None:
    text = _read(SYSFS / "class/thermal/thermal_zone0/temp")
    return round(int(text) / 1000, 1) if text else None


def low_voltage() -> bool:
    return any(
        _read(sensor / "name") == "rpi_volt" and _read(sensor / "in0_lcrit_alarm") == "1"
        for sensor in SYSFS.glob("class/hwmon/*")
    )


def memory_mb(*processes: int | None) -> float:
    """Resident memory, which unlike PSS costs nothing to read."""
    sizes = (re.search(r"VmRSS:\s*(\d+)", _read(Path(f"/proc/{pid}/status"))) for pid in processes)
    return round(sum(int(size[1]) for size in sizes if size) * 1024 / 1e6, 1)


def problems() -> dict[str, str]:
    found = {}
    if (temperature() or 0) >= HOT_CELSIUS:
        found["heat"] = f"the processor is at {HOT_CELSIUS} C or more and slows down; add a fan"
    if low_voltage():
        found["low voltage"] = "the power supply is too weak; use the official 3 A one"
    return found
