"""Running migrated programs, and comparing what they compute with what the originals do."""
