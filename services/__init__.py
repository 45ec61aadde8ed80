"""Everything behind the web server and the workers."""
