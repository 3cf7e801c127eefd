"""One module for each output format, with a `write(report, stream)`, and what they share."""

# The module of each format, imported only when it is asked for. The first is the default.
FORMATS = {
    "full": "full",
    "concise": "concise",
    "json": "json_array",
    "github": "github",
    "sarif": "sarif",
    "gitlab": "gitlab",
    "rdjson": "rdjson",
    "markdown": "markdown",
}
# For the others the summary goes to standard error.
FORMATS_WITH_SUMMARY = ("full", "concise", "markdown")
