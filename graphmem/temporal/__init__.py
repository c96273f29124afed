"""Periods, time phrases and the timeline function. Pure: no I/O."""
