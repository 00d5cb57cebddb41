"""Running a job: its input, its folder, its cluster and its saved model."""
