# Sends the findings to GitHub code scanning, which has no limit of ten annotations.
# Replace OWNER with the account that holds your copy of opus-migrate, and pin a commit.
name: opus-migrate code scanning
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write

jobs:
  scan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pipx install git+https://github.com/OWNER/opus-migrate@main
      - run: opus-migrate check --exit-zero --output-format sarif -o opus-migrate.sarif
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: opus-migrate.sarif
          category: opus-migrate
