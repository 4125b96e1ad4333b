"""Holds a server to the invariants on its users' own traffic. docs/replay.md has the method."""
