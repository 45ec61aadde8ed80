"""Pilots, their arms, and what their students went on to do."""
