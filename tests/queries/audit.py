from simulations.audit.canaries import Canary, EvaluatorCanary

EXAMPLES = [Canary(slots=30, sign=-1, clip_norm=0.03), EvaluatorCanary(slots=7, sign=1)]
