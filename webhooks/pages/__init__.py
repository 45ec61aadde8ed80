"""What teachers' and students' pages share. All are rendered on the server, and need no script or cookie."""
