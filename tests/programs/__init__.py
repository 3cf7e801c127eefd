"""Programs that are run with real client libraries before and after `fix`. See README.md."""
