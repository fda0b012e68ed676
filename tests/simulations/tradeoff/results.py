from types import SimpleNamespace

import fedmoji as fm
from fedmoji.server.agenda import Agenda
from fedmoji.simulations.tradeoff.figures import Results
from fedmoji.simulations.tradeoff.sweep import Sweep


def results_of(measured):
    """As if the default sweep had measured this on 1,000 phones."""
    sweep = Sweep(fm.Phones.synthetic(1000), [fm.Atlas(), fm.Trait("gender")])
    return Results.of(sweep, SimpleNamespace(agenda=Agenda.of(sweep.tasks), sizes=(1000,)), measured)
