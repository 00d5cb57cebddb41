"""The mathematics, with its kernels: arrays in, statistics out. No Dask and no files."""
