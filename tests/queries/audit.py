from fedmoji.simulations.audit.canaries import Canary, EvaluatorCanary, TrainerCanary

EXAMPLES = [
    Canary(slots=30, sign=-1, clip_norm=0.03),
    TrainerCanary(slots=12, sign=1),
    EvaluatorCanary(slots=7, sign=1),
]
