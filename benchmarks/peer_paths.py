"""Time adelie as peer_paths.R times glmnet. It needs NumPy 1, so it has its own environment.

Its multinomial penalty groups a gene's classes, and it draws its own folds.
"""

import sys
import time
from pathlib import Path

import adelie
import numpy as np

folder, family, ratio = Path(sys.argv[1]), sys.argv[2], float(sys.argv[3])
fold = np.fromfile(folder / "fold")
X, y = (np.fromfile(folder / name).reshape(-1, len(fold)).T for name in "xy")
if family == "cox":
    loss = adelie.glm.cox(np.zeros(len(y)), y[:, 0], y[:, 1], tie_method="breslow")
elif family == "multinomial":
    loss = adelie.glm.multinomial(np.eye(int(y.max()) + 1)[y[:, 0].astype(int)])
else:
    loss = getattr(adelie.glm, family)(y[:, 0])
settings = {"alpha": ratio, "min_ratio": 1e-2 if X.shape[1] > len(X) else 1e-4}
settings |= {"progress_bar": False, "intercept": family != "cox"}

start = time.process_time()
X = np.asfortranarray((X - X.mean(axis=0)) / X.std(axis=0))
standardising = time.process_time() - start
adelie.grpnet(X, loss, **settings)
single = time.process_time() - start
adelie.cv_grpnet(X, loss, n_folds=int(fold.max()) + 1, seed=0, **settings)
print(time.process_time() - start - single + standardising, single)
