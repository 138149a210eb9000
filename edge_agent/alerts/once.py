"""Sending a few alerts and waiting for the outcome, with no daemon and no store."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from datetime import tzinfo

from edge_agent.alerts.broker import Broker
from edge_agent.alerts.errors import SendError
from edge_agent.alerts.lanes import Lane, MqttLane
from edge_agent.alerts.settings import MqttSettings, SmsSettings
from edge_agent.alerts.sms import Twilio
from edge_agent.alerts.texting import SmsLane, Texting
from edge_agent.domain.errors import InputError
from edge_agent.domain.time import utc_now
from edge_agent.pipeline.events import AlertRaised

_CONNECT_SECONDS = 5
_SEND_SECONDS = 60


class Sender:
    """Raises InputError at once if no channel is set up."""

    def __init__(
        self, device: str, mqtt: MqttSettings | None, sms: SmsSettings, zone: tzinfo | None
    ) -> None:
        if not mqtt and not sms.everyone:
            raise InputError("nobody can be told: the configuration has no [mqtt] and no sms.to")
        self._device, self._sms, self._zone = device, sms, zone
        self._broker = Broker(mqtt) if mqtt else None
        self._twilio = Twilio(sms) if sms.everyone else None

    async def send(
        self, raised: Sequence[AlertRaised], *, everyone: bool = False, delivery_seconds: float = 0
    ) -> dict[str, str]:
        """Each lane's outcome. One that starts with "failed" gives the cause."""
        snapshots = {one.alert.id: one.pictures.snapshot for one in raised if one.pictures}

        async def snapshot(alert: str) -> bytes | None:
            return snapshots.get(alert)

        async with AsyncExitStack() as stack:
            lanes: list[Lane] = []
            if self._broker:
                await stack.enter_async_context(self._broker)
                lanes.append(MqttLane(self._broker, self._device, snapshot))
            if self._twilio:
                await stack.enter_async_context(self._twilio)
                texting = Texting(self._twilio, self._sms, self._device, self._zone, utc_now)
                lanes += texting.lanes()
            for lane in lanes:
                lane.add(one.alert for one in raised if everyone or lane.takes(one.alert))
            outcomes = await asyncio.gather(*(self._drain(one, delivery_seconds) for one in lanes))
        return {lane.name: outcome for lane, outcome in zip(lanes, outcomes, strict=True)}

    async def _drain(self, lane: Lane, delivery_seconds: float) -> str:
        statuses = ["nothing to send"]
        lane.on_status = lambda _, status: statuses.append(status)
        try:
            if self._broker and isinstance(lane, MqttLane):
                await self._broker.ready(_CONNECT_SECONDS)
            while await asyncio.wait_for(lane.send_next(), _SEND_SECONDS):
                pass
        except SendError as error:
            return f"failed: {error}"
        except TimeoutError:
            return "failed: the broker did not answer"
        if isinstance(lane, SmsLane) and lane.polls:
            await asyncio.wait(lane.polls, timeout=delivery_seconds)
        return f"failed: {lane.problem}" if lane.problem else statuses[-1]
