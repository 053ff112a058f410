"""Reads the files that people have, and writes them again with fewer columns."""

from fsframe.files.atomic import atomic_write, check_output
from fsframe.files.dataset import Dataset, read_dataset

__all__ = ["Dataset", "atomic_write", "check_output", "read_dataset"]
