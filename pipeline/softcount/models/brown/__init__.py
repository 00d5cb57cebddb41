"""Brown word clusters: classes that maximise the mutual information of adjacent words (Brown et al. 1992)."""
