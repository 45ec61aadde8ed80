"""What teachers read and do in the pages."""
