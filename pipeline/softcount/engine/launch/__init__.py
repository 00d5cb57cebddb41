"""Starting or joining a cluster, and its dashboard."""
