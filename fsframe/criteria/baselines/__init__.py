"""The papers' baselines, which score S + f from the table itself and not by mutual information."""
