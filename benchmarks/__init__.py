"""Studies too slow for a chapter. Each writes a file in results/, which a chapter reads."""
