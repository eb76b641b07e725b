"""Files as Python text, and edits back to bytes."""
