import numpy as np


def first_feature(X, y, a_noisy, tau):
    return lambda rows: (np.asarray(rows)[:, 0] > tau).astype(float)
