"""The share of each class in each group of rows, from soft counts that check rows correct."""
