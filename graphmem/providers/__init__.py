"""Clients of chat models and embedders."""
