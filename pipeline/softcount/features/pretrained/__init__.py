"""Pretrained encoders: finding their files, running their networks, and making a vector of each text."""
