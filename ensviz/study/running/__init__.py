"""Run a study's trials in this process, on several cores or on a cluster. Start at `runner`."""
