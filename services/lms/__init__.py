"""Calls out: LTI services, Moodle and Canvas messages, and webhooks."""
