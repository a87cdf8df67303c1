"""Results out: tables, reports and scripts."""
