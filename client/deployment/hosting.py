"""A deployed node: its folder, its phones and its ledger behind the `ClientApp`."""

import time
from collections.abc import Callable

from flwr.app import Context
from flwr.clientapp import ClientApp

from fedmoji.client.app import client_app
from fedmoji.client.deployment.folder import NodeFolder
from fedmoji.client.deployment.supernode import attend
from fedmoji.client.ledger import Ledger, Statement
from fedmoji.client.node import Node, decode
from fedmoji.client.work import Hosting
from fedmoji.common.deployment.enrolment import Enrolment
from fedmoji.common.plan import Plan, Trust
from fedmoji.common.privacy.accounting import HOLLOW_EPSILON, epsilon_of, left_as_text, spent_as_text
from fedmoji.common.protocol import Ask

_RESTART_STEP = 15  # seconds, which is more than one person's data takes to read


def host(
    folder: NodeFolder,
    ledger: Ledger,
    phones: Hosting,
    fingerprint: bytes | None,
    started: float,
    say: Callable[[str], None],
) -> None:
    """Until interrupted. `fingerprint` is that of the helpers, if the owner gives it now.

    `started` is the monotonic time before the data was read.
    """
    statement = ledger.statement()
    say(f"Budget: {_spent(statement)}. It never renews.")
    if statement.limit > HOLLOW_EPSILON:
        say(f"A budget of ε = {statement.limit:g} protects next to nothing.")
    if statement.trust is Trust.LOCAL:
        say("Trust: local. This node's phones take no run that relies on the helpers' noise.")
    if folder.invitation.trial and folder.vouched():
        say("This is a trial: the operator made this node's keys, so nothing here is private from them.")

    def app_for(offered: bytes) -> ClientApp:
        helpers = folder.helpers(Enrolment.decode(offered, folder.invitation.address), fingerprint)
        if helpers is None:
            # The server's fingerprint is not shown, or an owner might copy it from here.
            say(
                "No fingerprint of the helpers was given, so this node takes only runs with `trust=local`: the server "
                "could have invented them. Get it from the helpers themselves, and give it with `roster=FINGERPRINT`."
            )
        else:
            role = "one of them" if folder.keys.card in helpers.roster.members else "a data node"
            say(f"Roster: {helpers.summary}. This node is {role}.")
        node, joined = Node(folder.keys, helpers.roster if helpers else None, ledger, phones), ledger.runs

        def handle(body: bytes, context: Context) -> bytes:
            nonlocal joined
            reply = node.handle(body)
            if ledger.runs > joined and isinstance(ask := decode(body), Ask):
                joined = ledger.runs
                say(f"Joined {_described(ask.request.plan, statement.delta)}. It is charged as it answers.")
            return reply

        return client_app(handle)

    if folder.running.exists():
        # A server can end a node by turning it away. If something then restarts it, the gap would time its reading.
        wait = (started - time.monotonic()) % _RESTART_STEP
        say(f"This node was not stopped by its owner last time, so it connects in {wait:.0f} seconds.")
        time.sleep(wait)
    folder.running.touch()
    try:
        attend(folder.invitation, folder.link_key, app_for, say)
    except KeyboardInterrupt:
        folder.running.unlink()
        raise


def _described(plan: Plan, delta: float) -> str:
    """Its ε is at the ledger's `delta`: the plan's own δ is the server's choice."""
    # The names are the server's, and `repr` keeps control characters off the terminal.
    uses = "".join([*(f", label {each.label!r}" for each in plan.labels), *(f", code {name!r}" for name in plan.code)])
    uses += ", words if they are shared" * bool(plan.words)
    epsilon = spent_as_text(epsilon_of(plan.rho, delta))
    return f"run {plan.run.hex()[:16]}: up to ε = {epsilon}, trust {plan.trust}{uses}"


def _spent(statement: Statement) -> str:
    # Costs add in ρ and not in ε, so what is left is more than the difference.
    spent, left = spent_as_text(statement.spent), left_as_text(statement.left)
    return f"ε = {spent} spent of {statement.limit:g}, with room for a run of {left}"
