"""Activity features, and the models and rule that turn them into risk."""
