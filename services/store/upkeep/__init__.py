"""What operators watch and maintain."""
