"""Redaction: which secrets it catches, and what ordinary text it takes."""
