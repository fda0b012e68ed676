"""How long a run on a real federation waits, and for whom."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import BeforeValidator

from fedmoji.common.options import Option, within
from fedmoji.common.privacy.grid import MAX_NODE_PHONES
from fedmoji.common.protocol import MAX_REPORTS
from fedmoji.server.deployment.deadline import moment_of
from fedmoji.server.order import Order


@dataclass(frozen=True, kw_only=True)
class Terms(Order):
    """All of a launch but its tasks."""

    resume: Annotated[bool, Option("", "Go on with the interrupted run of this folder, at no new charge.")] = False
    wait: Annotated[
        float, within(0, 10**7), Option("SECONDS", "How long to wait for the nodes to start with.", "600")
    ] = 600
    patience: Annotated[
        float, within(1, 86_400), Option("SECONDS", "How long a node may be late, or a helper away.", "60")
    ] = 60
    max_phones: Annotated[
        int,
        within(1, MAX_NODE_PHONES),
        Option("N", "Leave out a node that declares more, and could lie by as much.", "20,000"),
    ] = 20_000
    volunteers: Annotated[
        int | None,
        within(1, MAX_REPORTS // 2),
        Option("N", "Stay open until so many people with a ticket have sent."),
    ] = None
    until: Annotated[
        datetime | None,
        BeforeValidator(moment_of),
        Option("TIME", "Or until this time or day, or for a span such as 7d.", "no limit"),
    ] = None
    forgo: Annotated[bool, Option("", "In a study of one visit, give up a sum whose helper is gone for good.")] = False
