"""Turn a study's summary into figures, with one module per figure."""
