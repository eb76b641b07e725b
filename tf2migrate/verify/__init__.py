"""Running migrated code in a scratch copy."""
