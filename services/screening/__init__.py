"""Finding the questions that look mis-keyed or broken."""
