"""`fedmoji audit`."""

import sys

import typer

from fedmoji.options import AsJson, Options, declared_by, taking
from fedmoji.simulations.audit.claim import Claim

app = typer.Typer(add_completion=False)


@app.command()
@taking(declared_by("The claim", Claim, without=["seed"]))
def audit(options: Options, as_json: AsJson = False) -> None:
    """Measure this installation's privacy from the server's view, and fail if it is worse than claimed.

    Example: fedmoji audit --epsilon 4
    """
    claim = Claim.of(options)

    from fedmoji.simulations.audit import attacks

    found = attacks.audit(claim, may_fork=True)
    print(found.model_dump_json(indent=2) if as_json else found)
    if not found.passed:
        sys.exit(
            f"fedmoji: the audit FAILED: the attack on {found.strongest.name} shows ε ≥ "
            f"{found.epsilon_lower_bound:.2f} where {claim.epsilon:g} is claimed; "
            "do not run this installation on real data"
        )
