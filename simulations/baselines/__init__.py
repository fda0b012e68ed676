"""Models trained in one place on everyone's data, to set beside the federated one.

Ridge and the L1 SVM take the federated model's inputs, with a penalty chosen by cross-validation. The random forest
takes the study's raw features, and gradient boosting the 400 that most trainers have. Central DP-SGD is linear, with
ten epochs, and the text model an L1 SVM on tf-idf. Their fixed settings were checked on synthetic phones and on
Congress.
"""

MAJORITY, TEXT_MODEL, DP_SGD = "majority guess", "text model", "central DP-SGD"
STUDY_MODELS = ("ridge", "linear SVM", "random forest", "gradient boosting")
UNPROTECTED = (MAJORITY, *STUDY_MODELS, TEXT_MODEL)
