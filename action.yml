name: opus-migrate
description: >-
  Annotate what would break on Claude Opus 5.5, and put the migration's report and patch in the
  job summary. It changes no file.
branding:
  icon: arrow-up-circle
  color: orange

inputs:
  paths:
    description: Files and folders to check, separated by spaces or lines. Quote one with a space.
    default: .
  target:
    description: The model to move to. Empty leaves it to the project's config.
    default: ""
  fail-on:
    description: The mildest finding that fails the step (error, warning or note), or never.
    default: ""
  args:
    description: More flags that both `check` and `fix` take, such as `--ignore OPM201`.
    default: ""
  working-directory:
    description: Where to run.
    default: .
  python-version:
    description: At least 3.11, and at least as new as the syntax of the code to check.
    default: 3.x

outputs:
  report:
    description: The path of the Markdown report.
    value: ${{ steps.check.outputs.report }}
  patch:
    description: The path of the patch, which is empty if `fix` would change nothing.
    value: ${{ steps.check.outputs.patch }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false
    # Inputs go through the environment, where no shell reads them. With -I, Python imports
    # nothing from the project under test.
    - id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        environment="$RUNNER_TEMP/opus-migrate-environment"
        "$PYTHON" -I -m venv "$environment"
        python="$environment/bin/python"
        if [ "$RUNNER_OS" = Windows ]; then python="$environment/Scripts/python"; fi
        "$python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        "$python" -I "$GITHUB_ACTION_PATH/action/run.py"
