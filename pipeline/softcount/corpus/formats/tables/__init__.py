"""Formats with named columns: Parquet, Arrow, CSV, workbooks and JSON."""
