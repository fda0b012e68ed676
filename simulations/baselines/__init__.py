"""Models trained in one place on everyone's data, to set beside the federated one."""

MAJORITY, TEXT_MODEL, DP_SGD = "majority guess", "text model", "central DP-SGD"
STUDY_MODELS = ("ridge", "linear SVM", "random forest", "gradient boosting")
UNPROTECTED = (MAJORITY, *STUDY_MODELS, TEXT_MODEL)
