"""`fedmoji audit`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fedmoji.options import option

if TYPE_CHECKING:
    from fedmoji.simulations.audit import Audit

app = typer.Typer(add_completion=False)

ASSUMPTION = "The bound is on the μ of Gaussian DP. Turning it into ε assumes that the noise is Gaussian in shape."


@app.command()
def audit(
    epsilon: Annotated[float | None, option("Privacy", "E", "The ε that the run claims.", "4")] = None,
    delta: Annotated[float | None, option("Privacy", "D", "The δ that it claims.", "1e-6")] = None,
    trust: Annotated[
        str | None, option("Privacy", "WHO", "Who adds the noise: distributed or local.", "distributed")
    ] = None,
    trials: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Pairs of canaries of each kind. More give a tighter bound.", show_default="10,000"
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Measure this installation's privacy from the server's view, and fail if it is worse than claimed.

    Example: fedmoji audit --epsilon 4
    """
    from fedmoji.common.progress import bars
    from fedmoji.server.settings import Settings
    from fedmoji.simulations import audit as auditing

    settings = Settings.of(epsilon=epsilon, delta=delta, trust=trust)
    with bars() as progress:
        found = auditing.audit(settings, auditing.DEFAULT_TRIALS if trials is None else trials, progress)
    result = _result(found)
    print(json.dumps(result, indent=2, ensure_ascii=False) if as_json else _text(result))
    if found.refuted:
        sys.exit(
            f"fedmoji: the audit FAILED: the attack on {found.strongest.name} shows ε ≥ "
            f"{found.strongest.epsilon:.2f} where {settings.epsilon:g} is claimed; "
            "do not run this installation on real data"
        )


def _result(found: "Audit") -> dict[str, Any]:
    from fedmoji.simulations.audit.attacks import CONFIDENCE

    return {
        "epsilon_claimed": found.settings.epsilon,
        "epsilon_lower_bound": found.strongest.epsilon,
        "confidence": CONFIDENCE,
        "passed": not found.refuted,
        "delta": found.settings.delta,
        "trust": found.settings.trust.value,
        "mu_lower_bound": found.strongest.mu,
        "assumption": ASSUMPTION,
        "trials": found.trials,
        "releases": found.releases,
        "attacks": [
            {
                "name": attack.name,
                "pairs": attack.mistakes.trials,
                "false_alarms": attack.mistakes.false_alarms,
                "misses": attack.mistakes.misses,
                "mu_lower_bound": attack.mu,
                "epsilon_lower_bound": attack.epsilon,
            }
            for attack in found.attacks
        ],
    }


def _text(result: dict[str, Any]) -> str:
    verdict = "The claim was not refuted" if result["passed"] else "The claim is FALSE"
    return "\n".join(
        [
            f"Claimed   ε = {result['epsilon_claimed']:g} at δ = {result['delta']:g}; trust {result['trust']}",
            f"Measured  ε ≥ {result['epsilon_lower_bound']:.2f} with {result['confidence']:.0%} confidence, "
            f"from {result['trials']:,} trials",
            "",
            f"{'Attack on':<32}{'pairs':>10}{'right':>8}{'μ ≥':>7}{'ε ≥':>8}",
            *(
                f"{attack['name']:<32}{attack['pairs']:>10,}"
                f"{1 - (attack['false_alarms'] + attack['misses']) / (2 * attack['pairs']):>8.1%}"
                f"{attack['mu_lower_bound']:>7.2f}{attack['epsilon_lower_bound']:>8.2f}"
                for attack in result["attacks"]
            ),
            "",
            f"{verdict}. An audit can refute a claim, and never prove one.",
            ASSUMPTION,
        ]
    )
