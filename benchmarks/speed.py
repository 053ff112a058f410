"""Times the whole product and prints Markdown tables. Exits with 1 if a target is missed.

python -m benchmarks.speed [PART ...]
"""

import sys
import warnings

from benchmarks import cluster, default, interfaces, peers, scaling, survey, updating
from benchmarks.harness import Report

PARTS = [
    *(default.one_model_fit, default.other_tables, default.serial_share, default.pair_scan, default.all_relevant),
    *(peers.histogram, peers.knn, peers.phi_d, peers.fast_select),
    *(survey.criteria, survey.tables),
    *(scaling.growth, scaling.threads, scaling.large),
    *(interfaces.containers, interfaces.commands, interfaces.reuse),
    *(updating.added_rows, cluster.cluster),
]

if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers' warnings about constant columns
    report, by_name = Report(), {part.__name__: part for part in PARTS}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"Unknown parts: {', '.join(unknown)}. Valid: {', '.join(by_name)}.")
    for name in sys.argv[1:] or by_name:
        by_name[name](report)
    report.finish()
