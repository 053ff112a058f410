"""Where things lie in the arrays that the knn kernels share."""

import numpy as np

LANES = 16
MEMO = 1024
COUNT, COUNT_JOINT, COUNT_ALL = 0, -1, -2
Array = np.ndarray

# Columns of `facts`, which has a row for each row of the probe.
CELL, LABEL, GROUP, RANK = range(4)
# Rows of `points`. Further coordinates follow X.
WEIGHT, KIND, Y, X = range(4)
# Rows of `lanes`. The k + 1 smallest distances follow, a point's own zero among them.
INSIDE, WITHIN, SAME_INSIDE, SAME_WITHIN, BY_COLUMNS, BY_TARGET, RADIUS, NEAREST = range(8)
# Rows of `work`.
KEY, ENDS, ORDER, SPARE, MEMBER, COPIES, SLOT, OFFSETS, LOCAL, PRESENT, SIZE, WORK_ROWS = range(12)
# Rows of `lines`.
VALUE, LINE, LOW, HIGH = range(4)
