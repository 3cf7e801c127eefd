# Annotates each pull request, and puts the report and the patch in the job summary.
# Replace OWNER with the account that holds your copy of opus-migrate, and pin a commit.
name: opus-migrate
on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: OWNER/opus-migrate@main
        with:
          fail-on: error # Drop this line once the warnings are dealt with.
