"""What a job is, and running one: its options, its input, its folder, its cluster and its memory."""
