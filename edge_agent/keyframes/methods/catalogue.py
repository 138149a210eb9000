"""The methods by name, and their parameters for video."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from pydantic import TypeAdapter, ValidationError

from edge_agent.domain.errors import InputError
from edge_agent.keyframes.methods.auto import Auto
from edge_agent.keyframes.methods.base import Method
from edge_agent.keyframes.methods.div import Div
from edge_agent.keyframes.methods.gmm import Gmm
from edge_agent.keyframes.methods.hist import Hist
from edge_agent.keyframes.methods.mgmm import Mgmm
from edge_agent.keyframes.methods.msr import Msr
from edge_agent.keyframes.methods.sbd import Sbd
from edge_agent.keyframes.methods.scc import Scc
from edge_agent.keyframes.methods.scx import Scx
from edge_agent.keyframes.methods.zncc import Zncc
from edge_agent.keyframes.settings import KeyframeSettings

METHODS: dict[str, Any] = {
    method.__name__.lower(): method
    for method in (Auto, Scc, Msr, Sbd, Zncc, Div, Scx, Gmm, Hist, Mgmm)
}
"""Their own defaults are those that suit the paper's first synthetic set."""

FOR_VIDEO: dict[str, dict[str, float]] = {
    "scc": {"threshold": KeyframeSettings.model_fields["scc_distance"].default},
    "msr": {"threshold": KeyframeSettings.model_fields["msr_share"].default},
    "sbd": {"window": 6, "threshold": 0.01},
    "zncc": {"threshold": 0.995, "shortest": 3, "interval": 60},
    "div": {"count": 8},
    "scx": {"batch": 30, "penalty": 150},
    "gmm": {"variance": 100, "rate": 0.1, "familiar": 0.9, "weight": 0.1},
    "hist": {"threshold": 0.96, "similar": 0.97},
    "mgmm": {"batch": 30},
}
"""Starting points for RGB moments of a fixed camera, at two frames a second."""


def build(name: str, parameters: Mapping[str, object]) -> Method:
    """A method from a user's choices. Numbers may be given as text."""
    if name not in METHODS:
        raise InputError(f"--method {name}: choose from {', '.join(METHODS)}")
    known = [field.name for field in fields(METHODS[name])]
    for key in parameters.keys() - known:
        raise InputError(f"--set {key}: {name} takes {', '.join(known)}")
    try:
        return TypeAdapter(METHODS[name]).validate_python(parameters)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"--set {first['loc'][0]}: {first['msg']}") from error
