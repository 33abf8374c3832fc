"""A random survival forest of the clinical variables."""

import pandas as pd

import validomics as vo


def train(expression, clinical, copy_number, time, event):
    return vo.SurvivalForest().fit(clinical, pd.DataFrame({"time": time, "event": event}))


def predict(model, expression, clinical, copy_number):
    return model.predict(clinical)
