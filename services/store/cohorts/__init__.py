"""Weekly reviews and risk models."""
