"""Clusters, and passes over shards. The only importer of Dask; it knows no NLP."""
