"""Which tubes or alerts a query or a synopsis is about."""

from typing import Annotated, Any, Self

from pydantic import AwareDatetime, BeforeValidator, Field, model_validator

from edge_agent.domain.alert import Rule
from edge_agent.domain.time import Micros, from_datetime
from edge_agent.domain.tube import Colour, Direction
from edge_agent.settings import AnyCase, Settings
from edge_agent.store.database import joined

EARLIEST, LATEST = -(2**60), 2**60
_OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Few = Field(max_length=32)
_Name = Annotated[str, Field(max_length=100)]


class Period(Settings):
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("since is after until")
        return self

    @property
    def span(self) -> tuple[Micros, Micros]:
        return (
            from_datetime(self.since) if self.since else EARLIEST,
            from_datetime(self.until) if self.until else LATEST,
        )


class AlertFilter(Period):
    """A record must match every key that is given, and any one of that key's values."""

    label: Annotated[tuple[Annotated[_Name, AnyCase], ...], _Few, _OneOrMore] = ()
    rule: Annotated[tuple[Annotated[Rule, AnyCase], ...], _Few, _OneOrMore] = ()
    zone: Annotated[tuple[_Name, ...], _Few, _OneOrMore] = ()


class TubeFilter(AlertFilter):
    direction: Annotated[tuple[Annotated[Direction, AnyCase], ...], _Few, _OneOrMore] = ()
    colour: Annotated[tuple[Annotated[Colour, AnyCase], ...], _Few, _OneOrMore] = ()
    activity: Annotated[tuple[_Name, ...], _Few, _OneOrMore] = ()
    abnormal: bool = False


class Where:
    """SQL conditions, all of which must hold. Values are only ever bound."""

    def __init__(self) -> None:
        self._conditions = ["1"]
        self.values: list[Any] = []

    def __str__(self) -> str:
        return " AND ".join(self._conditions)

    def add(self, condition: str, *values: object) -> None:
        self._conditions.append(f"({condition})")
        self.values += values

    def any(self, condition: str, values: tuple[str, ...]) -> None:
        if values:
            self.add(" OR ".join([condition] * len(values)), *values)

    def member(self, column: str, names: tuple[str, ...]) -> None:
        self.any(f"instr({column}, ?)", tuple(joined([name]) for name in names))

    def before(self, cursor: tuple[Micros, int | str] | None) -> None:
        """Continue a listing that runs from the newest record back."""
        if cursor:
            self.add("start <= ? AND (start, id) < (?, ?)", cursor[0], *cursor)
