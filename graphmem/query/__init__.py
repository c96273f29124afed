"""Exact reads: facts, history, why and diff. The only code that gives a fact its status."""
