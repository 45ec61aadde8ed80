"""What teachers' and students' pages share. All are rendered on the server, with no script and no cookie."""
