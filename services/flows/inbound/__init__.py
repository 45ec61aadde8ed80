"""Events and files on their way in."""
