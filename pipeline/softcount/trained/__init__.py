"""Trained models as they are saved. Each goes from rows to predictions, with no job and no cluster."""
