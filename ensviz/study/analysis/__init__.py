"""Turn a study's trials into summaries, tests of significance and tables."""
