"""What a job is: its options, and how flags, job files and Python arguments become them."""
