"""What is worked out from a run's answers: pure functions of the answer matrix."""
