"""What extractors are told: prompts, vocabulary and offline grammar."""
