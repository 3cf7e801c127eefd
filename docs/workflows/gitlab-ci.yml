# A job for .gitlab-ci.yml that shows the findings in the merge request.
# Replace OWNER with the account that holds your copy of opus-migrate, and pin a commit.
opus-migrate:
  image: python:3.13
  script:
    - pip install git+https://github.com/OWNER/opus-migrate@main
    - opus-migrate check --output-format gitlab -o code-quality.json
  artifacts:
    when: always
    reports:
      codequality: code-quality.json
