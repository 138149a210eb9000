"""What a check found, and what to do about it."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Level = Literal["ok", "warning", "failed"]


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    level: Level
    text: str
    remedy: str = ""


def explained(check: str, level: Level, message: object, otherwise: str = "") -> Finding:
    """From one of the product's messages, most of which read "cause; remedy"."""
    cause, _, remedy = str(message).partition("; ")
    return Finding(check, level, cause, remedy or otherwise)


def healthy(findings: Sequence[Finding]) -> bool:
    return all(finding.level != "failed" for finding in findings)


def report(findings: Sequence[Finding]) -> str:
    lines, width = [], max(len(finding.check) for finding in findings) + 2
    for finding in findings:
        level = finding.level if finding.level == "ok" else finding.level.upper()
        lines.append(f"{level:<9}{finding.check:<{width}}{finding.text}")
        if finding.remedy:
            lines.append(textwrap.indent(f"-> {finding.remedy}", " " * (9 + width)))
    count = Counter(finding.level for finding in findings)
    lines.append(f"\nFailed: {count['failed']}. Warnings: {count['warning']}. Ok: {count['ok']}.")
    return "\n".join(lines)
