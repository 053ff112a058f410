"""Runs R's praznik as a peer. Set RSCRIPT where Rscript is not on the path."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import THREADS

RSCRIPT = os.environ.get("RSCRIPT") or shutil.which("Rscript")

# Loading the table is not timed. Each method prints its best time, then its picks from 0.
_PROGRAM = """
a <- commandArgs(TRUE)
n <- as.integer(a[2]); p <- as.integer(a[3]); k <- as.integer(a[4]); runs <- as.integer(a[5])
v <- readBin(a[1], "double", n * (p + 1) + p + 1)
is_factor <- tail(v, p + 1) > 0
columns <- lapply(seq_len(p + 1), function(j) {
  x <- v[((j - 1) * n + 1):(j * n)]
  if (is_factor[j]) factor(as.integer(x)) else x
})
X <- as.data.frame(columns[seq_len(p)], col.names = paste0("x", seq_len(p)))
for (name in a[-(1:6)]) {
  method <- getExportedValue("praznik", name)
  best <- Inf
  for (run in seq_len(runs)) {
    start <- Sys.time()
    found <- method(X, columns[[p + 1]], k, threads = as.integer(a[6]))
    best <- min(best, as.numeric(Sys.time() - start, units = "secs"))
  }
  cat(best, found$selection - 1, "\\n")
}
"""


def run(X, y, factors, methods, count, runs=1):
    """{method: (seconds, picks)}. `factors` marks the categorical columns, and then the target."""
    with tempfile.TemporaryDirectory() as folder:
        data, program = Path(folder, "table"), Path(folder, "peer.R")
        np.concatenate([np.asarray(X, float).ravel("F"), y, factors]).astype(float).tofile(data)
        program.write_text(_PROGRAM)
        command = [RSCRIPT, program, data, *map(str, (*X.shape, count, runs, THREADS)), *methods]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    fields = [line.split() for line in lines]
    return {name: (float(f[0]), [int(j) for j in f[1:]]) for name, f in zip(methods, fields, strict=True)}
