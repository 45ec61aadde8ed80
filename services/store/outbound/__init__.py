"""Messages, digests and webhooks on their way out."""
