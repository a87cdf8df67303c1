"""Provide what all visitors share: the web server, access control, limits and the scheduler."""
