"""The student's side: what they see and do."""
