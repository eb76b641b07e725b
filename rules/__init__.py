"""One rule per module, beside the page that explains it."""
