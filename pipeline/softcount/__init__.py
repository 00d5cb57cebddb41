"""Semi-supervised and unsupervised NLP on Dask."""
