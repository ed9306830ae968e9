"""Drives real agents in a PTY and writes labelled asciicasts."""
