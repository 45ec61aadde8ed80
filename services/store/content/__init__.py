"""A course's questions, assessments and concepts."""
