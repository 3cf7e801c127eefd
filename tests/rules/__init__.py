"""Each rule against its fixtures, and the command against bad input."""
