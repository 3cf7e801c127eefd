# Run by hand: migrates the project and opens a pull request with the report as its description.
# The repository's settings must allow GitHub Actions to create pull requests.
# Replace OWNER with the account that holds your copy of opus-migrate, and pin a commit.
name: opus-migrate fix
on: workflow_dispatch

permissions:
  contents: write
  pull-requests: write

jobs:
  migrate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: pipx install git+https://github.com/OWNER/opus-migrate@main
      - run: opus-migrate fix --exit-zero --report "$RUNNER_TEMP/report.md"
      - name: Open the pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if git diff --quiet; then exit 0; fi
          git switch --create "opus-migrate-$GITHUB_RUN_ID"
          git config user.name "github-actions[bot]"
          git config user.email "github-actions[bot]@users.noreply.github.com"
          git commit --all --message "Migrate to Claude Opus 5.5"
          git push --set-upstream origin HEAD
          gh pr create --title "Migrate to Claude Opus 5.5" --body-file "$RUNNER_TEMP/report.md"
