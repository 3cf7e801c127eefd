# A model ID can live in any of these files, and a commit that changes only the ID must be checked.
- id: opus-migrate
  name: opus-migrate check
  description: Report what would break or misbehave on Claude Opus 5.5
  entry: opus-migrate check --force-exclude
  language: python
  files: &files |
    (?x)
      \.(pyw?|ipynb|ya?ml|toml|json|env)$
    | (^|/)\.env\.[^/]+$
    | (^|/)\.claude/
    | (^|/)CLAUDE[^/]*\.md$
    | (^|/)(uv|poetry|pdm|Pipfile)\.lock$
    | ([Rr]equirements|constraints)([^/]*|/[^/]+)\.txt$
  require_serial: true

# A model ID, its requests and their readers change together or not at all, and they are seldom
# all in one commit. So this hook takes the whole project; narrow it with `args: [src]`.
- id: opus-migrate-fix
  name: opus-migrate fix
  description: Migrate the project to Claude Opus 5.5
  entry: opus-migrate fix
  language: python
  files: *files
  pass_filenames: false
  require_serial: true
