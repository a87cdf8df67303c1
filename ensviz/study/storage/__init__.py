"""Store a study's plan and finished trials, in a folder or in one zip file."""
