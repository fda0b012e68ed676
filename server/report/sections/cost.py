"""What the run cost in privacy. Each sentence must be true of the trust setting that it is shown for."""

import math
from collections import Counter
from typing import Any

from fedmoji.common.privacy import accounting
from fedmoji.common.privacy.accounting import HOLLOW_EPSILON
from fedmoji.server.estimates import estimate
from fedmoji.server.guarantee import TRIAL
from fedmoji.server.record import Run
from fedmoji.server.report.blocks import Block, beside, bullets, figure, folded, table, terms
from fedmoji.server.report.charts import bars
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import counted, listed, percent, power, quoted, rounded_up, significant, written

_TITLE = "What it cost"

_AUDIENCES = {"everyone": "Every phone", "trainers": "Phones that train", "evaluators": "Phones that evaluate"}


def section(result: Run) -> Section:
    privacy = result.privacy
    if privacy.trust == "none":
        where = " in it or in a run that it follows" * bool(result.after)
        return Section(
            "cost",
            _TITLE,
            f"This run has no privacy: nobody added noise{where}, and there is no ε.",
            [
                "Its figures and models come from exact sums, which can give a person away, as when only one uses "
                "some emoji. It is for comparison with private runs. Do not publish it.",
                *_found_names(result),
            ],
        )
    blocks: list[Block] = [
        figure(
            "What this would promise without the seed" if privacy.seeded else "The promise, in plain words",
            terms(_promise(result)),
        ),
        *_found_names(result),
        *_split(privacy),
        figure("What ε does not cover", bullets(_limits(result))),
    ]
    return Section("cost", _TITLE, _lead(result), blocks)


def _lead(result: Run) -> str:
    privacy: Any = result.privacy
    price = f"ε = {privacy.epsilon:g} and δ = {power(privacy.delta)}"
    if privacy.seeded and result.after:
        return "This run is not private: its noise, or that of a run before it, follows from a seed."
    if privacy.seeded:
        return (
            "This run is not private: its noise follows from a seed, so anyone with result.json can subtract it. "
            f"The noise is of the size that {price} call for."
        )
    if privacy.epsilon > HOLLOW_EPSILON:
        return f"At {price}, this run promises each person next to nothing."
    if privacy.trust == "central":
        covered = "what is published, and only that: the server saw exact sums before it added the noise"
    elif result.trial or TRIAL in result.remark:  # a follow-up of one inherits its remark
        covered = "this report and the run folder, but not what the trial's operator could have seen"
    elif result.source == "deployment":
        covered = "everything that the server received, this report and the models included"
    else:
        covered = "this report and the run folder; whoever ran the simulation held all the data"
    runs = f" in this run and the {counted(len(privacy.runs) - 1, 'run')} before it" * bool(privacy.runs)
    return f"Each person's whole history is protected with {price}{runs}. That covers {covered}."


def _promise(result: Run) -> dict[str, str]:
    privacy: Any = result.privacy
    epsilon = privacy.epsilon
    seen = "the published results" if privacy.trust == "central" else "the run's noisy sums"
    if epsilon > HOLLOW_EPSILON:
        meaning = "This ε is so large that it promises next to nothing. Treat the results as if they were exact."
    else:
        best = accounting.right_in_100(privacy.rho, privacy.delta_names)
        meaning = (
            f"Empty any one person's phone, and the chance of any outcome changes by a factor of at most "
            f"{rounded_up(math.exp(epsilon))}, give or take δ. Someone who sees {seen}, knows everybody else's data, "
            f"and must guess at even odds whether this person's was used, is right on average at most {best} times "
            "in 100; a coin gets 50."
        )
    promise = {
        f"ε = {epsilon:g}": meaning,
        f"ε = {rounded_up(privacy.epsilon_replace)} between two histories": (
            "Telling one history from another, such as the same person with a different label, is easier than "
            "telling it from none. This is the ε for that."
        ),
    }
    twice = accounting.epsilon_of(2 * privacy.rho, privacy.delta - privacy.delta_names)
    if privacy.runs:
        each = listed(f"{part.epsilon:g} for run {part.run}" for part in privacy.runs)
        return promise | _trust(privacy) | {"Runs add up": f"ε covers these runs together. Alone, it is {each}."}
    return (
        promise
        | _trust(privacy)
        | {
            "Runs add up": (
                f"ε covers this one run. A second like it on the same people brings their total to ε = "
                f"{rounded_up(twice)}, at δ = {power(privacy.delta + privacy.delta_names)}; the command "
                "“fedmoji budget” adds up any runs."
            )
        }
    )


def _trust(privacy: Any) -> dict[str, str]:
    if privacy.trust == "central":
        return {
            "Central trust": "The nodes add no noise. The server sees exact sums, and is trusted to add the noise "
            "and to forget them. Against the server there is no ε."
        }
    if privacy.trust == "local":
        return {
            "Local trust": "Each node adds at least the whole noise itself, so ε holds for its phones whatever anyone "
            "else does. The price is wider intervals."
        }
    if privacy.helpers is None:
        shared = f"Each node added a share of the noise, and any {privacy.quorum:,} together added all of it."
        colluders = f"{counted(privacy.colluding_nodes, 'node')} had handed their noise to the server"
    else:
        shared = (
            f"The server and at least {privacy.quorum} of {counted(privacy.helpers, 'helper')} each add a share of the "
            "noise. Whichever one of them takes its own out, all that ε calls for is left."
        )
        colluders = "the server and one helper work together"
    if privacy.epsilon_colluding is None:
        return {"Distributed trust": shared, "If they collude": f"No protection is left if {colluders}."}
    colluding = f"ε = {rounded_up(privacy.epsilon_colluding)} if they collude"
    return {"Distributed trust": shared, colluding: f"This is what is left if {colluders}."}


def _found_names(result: Run) -> list[str]:
    if not result.searched or result.stopped:
        return []
    labels = listed(map(quoted, result.searched))
    start = f"The classes of {labels} were not declared, so the simulation looked for them in its table"
    if result.privacy.trust == "none":
        return [f"{start}, without noise: even a name that only one person has may be shown."]
    return [
        f"{start}, outside the private sum. It kept only names whose noisy count passed a threshold, and treated "
        "the others as not given. That is paid for, within the ε and δ above."
    ]


def _split(privacy: Any) -> list[Block]:
    releases = privacy.releases + privacy.releases_of_other_role
    shares: dict[str, Counter[str]] = {audience: Counter() for audience in _AUDIENCES}
    for release in releases:
        shares[release.audience][release.name] += release.rho / privacy.rho
    most = max(share for each in shares.values() for share in each.values())
    charts = [
        figure(
            f"{_AUDIENCES[audience]}: {percent(sum(each.values()))} of the budget",
            bars({name: estimate(share, share, share) for name, share in each.items()}, most=most, colour=4),
        )
        for audience, each in shares.items()
        if each
    ]
    rows = [
        (
            release.name,
            release.audience,
            written(f"{release.count:,}", release.count),
            "none"
            if release.name == "unspent"
            else written(significant(release.noise_multiplier), release.noise_multiplier),
            written(significant(release.rho), release.rho),
        )
        for release in releases
    ]
    roles = " A phone either trains or evaluates for the whole run, so those two parts do not add." * (len(charts) > 2)
    return [
        f"The budget is ρ = {significant(privacy.rho)} in zero-concentrated differential privacy, where the costs "
        f"of releases add. It was split as follows.{roles}",
        charts[0],
        *([beside(*charts[1:])] if charts[1:] else []),
        folded(
            f"The noise and the cost of {counted(len(rows), 'kind')} of release",
            table(("Release", "Asked of", "Times", "Noise multiplier", "ρ in all"), rows),
        ),
    ]


def _limits(result: Run) -> list[str]:
    limits = [
        "What is true of many. The findings, and any model, can be used to guess about a person whether or not "
        "they took part.",
        "Several phones taken together, such as a family's, or one person's under two names.",
        "A node that hosts several phones sees their data, and they must trust it.",
    ]
    if result.source == "deployment":
        limits.append("That a node took part, when it was online, and how many phones it declared.")
        if result.privacy.helpers is None:
            limits.append(
                "How long a node took to reply, and nodes that the operator invented, in a run of version 0.1."
            )
        elif result.privacy.helpers:
            enough = f"{result.privacy.quorum} of the {counted(result.privacy.helpers, 'helper')}"
            limits.append(f"A server that works together with {enough}. It could read each node's sum.")
    if result.after:
        limits.append("What the reports of the earlier runs list here, since they may have had fewer helpers.")
    return [*limits, "A phone that lies about its data can skew a sum; the intervals assume that none did."]
