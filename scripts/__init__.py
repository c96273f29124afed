"""Tools for working on graphmem. They are not part of the installed package."""
