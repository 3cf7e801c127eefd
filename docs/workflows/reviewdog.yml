# Posts the findings as review comments, with suggestions.
# Replace OWNER with the account that holds your copy of opus-migrate, and pin a commit.
name: opus-migrate review
on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: reviewdog/action-setup@v1
      - run: pipx install git+https://github.com/OWNER/opus-migrate@main
      - run: opus-migrate check --exit-zero --output-format rdjson -o findings.json
      # A changed model ID breaks lines that the pull request does not touch, so filter none out.
      - run: reviewdog -f=rdjson -reporter=github-pr-review -filter-mode=nofilter < findings.json
        env:
          REVIEWDOG_GITHUB_API_TOKEN: ${{ github.token }}
