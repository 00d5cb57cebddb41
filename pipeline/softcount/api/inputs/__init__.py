"""What a caller may pass as rows and labels, and how it becomes Arrow."""
