"""The recipe that won the Challenge: seven models of clinical variables and attractor metagenes."""

import pandas as pd

import validomics as vo

# Where a panel lacks an attractor's published genes, the attractor is found anew from a seed.
SEEDS = {"CIN": "AURKA", "MES": "COL6A3", "LYM": "PTPN22"}


def train(expression, clinical, copy_number, time, event):
    lists = dict(vo.ATTRACTOR_GENES)
    for name, genes in lists.items():
        if expression.columns.isin(genes).sum() < len(genes) / 2:
            lists[name] = vo.find_attractor(expression, SEEDS[name], n_jobs=1).top()
    roles = {role: role if role in clinical else None for role in ("nodes", "size", "er")}
    # A small tumour is under 30 mm; or in the first class, where size is a class.
    limit = 2 if roles["size"] and clinical["size"].max() <= 4 else 30
    model = vo.WinnerEnsemble(list(clinical), lists, **roles, size_limit=limit, seed=0)
    return model.fit(clinical.join(expression), pd.DataFrame({"time": time, "event": event}))


def predict(model, expression, clinical, copy_number):
    return model.predict(clinical.join(expression))
