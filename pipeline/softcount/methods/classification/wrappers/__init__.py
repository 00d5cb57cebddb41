"""Self-, co- and tri-training, which wrap any learner."""
