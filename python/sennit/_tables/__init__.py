"""Data frames, Arrow tables, Parquet files and workbooks, as the rows of a job and as its output.

The engine reads and writes only text. A `Table` gives it the rows of anything else one at a time,
and the results are joined to the table afterwards, so that its own columns are never converted.

A module that needs an optional library is imported only after `libraries.require` has found that.
"""
