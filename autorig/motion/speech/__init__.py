"""From words and phonemes to lips."""
