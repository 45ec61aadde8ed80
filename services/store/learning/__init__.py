"""What students see and do on their own page."""
