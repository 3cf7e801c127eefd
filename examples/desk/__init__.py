"""A support desk that sorts tickets and drafts answers."""
