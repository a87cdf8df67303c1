"""One file a page. Pages place things, and do no arithmetic."""
