"""A scripted model on loopback, and the settings that point real agents at it."""
