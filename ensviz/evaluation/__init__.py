"""Judge models: their scores, the differences between two, and signs of leaked rows."""
