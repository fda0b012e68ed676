"""What privacy costs: the real private run over a grid of ε, trust and cohort size, scored exactly."""
