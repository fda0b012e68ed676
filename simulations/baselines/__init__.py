"""Models trained in one place on everyone's data, to set beside the federated one."""
