"""A deployed node: its folder, its phones and its ledger behind the `ClientApp`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from flwr.app import Context
from flwr.clientapp import ClientApp

from fedmoji.client.app import client_app
from fedmoji.client.deployment.folder import NodeFolder
from fedmoji.client.deployment.supernode import attend
from fedmoji.client.ledger import Balance, Ledger
from fedmoji.client.node import Node
from fedmoji.client.phones import Hosted, phone_ids
from fedmoji.common import protocol
from fedmoji.common.code import Code
from fedmoji.common.deployment.enrolment import Enrolment
from fedmoji.common.plan import Plan, Trust
from fedmoji.common.privacy.accounting import epsilon_of
from fedmoji.common.protocol import Open


def with_lasting_id(phones: Hosted) -> Hosted:
    """A role follows from the id, and a person who changed roles within a run would pay for both.

    An export names its owner by a display name, which can differ after a restart. So a lone phone gets a fixed id.
    """
    return replace(phones, ids=phone_ids(["owner"])) if len(phones) == 1 else phones


def host(
    folder: NodeFolder,
    ledger: Ledger,
    phones: Sequence[Hosted],
    vouched: bytes | None,
    code: Code,
    say: Callable[[str], None],
) -> None:
    """Until interrupted. `vouched` is the fingerprint of the roster that the owner expects."""
    say(f"Budget: {_spent(ledger.balance)}. It never renews.")
    if ledger.balance.trust is Trust.LOCAL:
        say("Trust: local. This node takes no run that relies on other nodes' noise.")
    if folder.invitation.trial:
        say("This is a trial: the operator made this node's keys, so nothing here is private from them.")

    def app_for(offered: bytes) -> ClientApp:
        enrolment, first = Enrolment.decode(offered, folder.invitation.address), folder.pinned() is None
        folder.pin(enrolment, vouched)
        say(f"Roster: {enrolment.summary}")
        if first and not vouched:
            say("It is now pinned, on the server's word. Check that the other members see this fingerprint.")
        node = Node(folder.keys, enrolment.roster, ledger, [with_lasting_id(part) for part in phones], code=code)
        runs = len(ledger.balance.runs)

        def handle(body: bytes, context: Context) -> bytes:
            nonlocal runs
            reply = node.handle(body)
            if len((balance := ledger.balance).runs) > runs and isinstance(opened := protocol.decode(body), Open):
                runs = len(balance.runs)
                say(f"Joined {_described(opened.request.plan, balance.delta)}. Budget now: {_spent(balance)}.")
            return reply

        return client_app(handle)

    attend(folder.invitation, folder.link_key, app_for, say)


def _described(plan: Plan, delta: float) -> str:
    """Its ε is at the ledger's `delta`: the plan's own δ is the server's choice."""
    # The names are the server's, and `repr` keeps control characters off the terminal.
    columns = "".join(
        [*(f", label {each.label!r}" for each in plan.labels), *(f", code {name!r}" for name in plan.code)]
    )
    return f"run {plan.run.hex()[:16]}: ε = {epsilon_of(plan.rho, delta):.2f}, trust {plan.trust}{columns}"


def _spent(balance: Balance) -> str:
    # Costs add in ρ and not in ε, so what is left is more than the difference.
    spent, room = (epsilon_of(rho, balance.delta) for rho in (balance.rho, max(balance.left, 0)))
    return f"ε = {spent:.2f} spent of {balance.limit:g}, with room for a run of about {room:.2f}"
