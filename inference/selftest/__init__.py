"""Runs everything that can use a GPU, and compares its answers with the CPU's: `python -m inference.selftest`.

It makes up its own video and weights, so it needs no Django, FFmpeg program or network.
"""
