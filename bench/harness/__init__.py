"""What the LongMemEval and LoCoMo benchmarks share."""
