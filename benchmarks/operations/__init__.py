"""How the service stands up to bursts, to time and to size."""
