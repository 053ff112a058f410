"""Users' tables and targets, checked and turned into numbers."""

from fsframe.table.containers import as_table, take_columns, take_rows
from fsframe.table.model import Column, Table
from fsframe.table.naming import positions
from fsframe.table.target import Target, as_target

__all__ = ["Column", "Table", "Target", "as_table", "as_target", "positions", "take_columns", "take_rows"]
