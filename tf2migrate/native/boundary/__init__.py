"""The second tier: model code stays as it is, and only its boundary with the Session is rewritten."""
