"""People, their enrolments and their access."""
