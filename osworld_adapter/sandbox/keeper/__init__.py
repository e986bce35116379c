"""The first process of a sandbox. It starts the desktop or restores it, and takes its checkpoints.

It may hold the capabilities that CRIU needs, so it runs and imports nothing that the desktop can write.
"""
