"""An exported keyboard, used as an app would use it."""

import json

import numpy as np
import onnxruntime

from tests.people import JANUARY_2025

EMPTY = np.zeros((1, 8), np.float32)


def session_of(content):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(content, options)


class Exported:
    def __init__(self, content):
        self.session = session_of(content)
        self.about = self.session.get_modelmeta().custom_metadata_map
        self.emoji = json.loads(self.about["emoji"])

    def ask(self, rows, typed, time=JANUARY_2025, label=-1, group=-1, **more):
        given = {"typed": typed, "time": [time], "class": [label], "group": [group], **more}
        return self.session.run(None, {"memory": rows} | {key: np.array(each, np.int64) for key, each in given.items()})
