# Add to .gitlab-ci.yml. Needs patchq as a dev dependency, and a pipeline schedule for the drift job.
.patchq:
  image: node:24
  variables:
    # GitLab caches only what lies inside the project's folder.
    PATCHQ_CACHE: $CI_PROJECT_DIR/.cache/patchq
  cache:
    key: $CI_JOB_NAME_SLUG
    paths: [.cache/patchq]
    when: always
  before_script:
    - npm ci
  script:
    - |
      rm -f patchq.html
      code=0
      npx --no-install patchq "$PATCHQ_COMMAND" \
        --output gitlab=patchq-quality.json --output junit=patchq-junit.xml --output html=patchq.html || code=$?
      # npm, Node and the runner also fail with 1. A finding has a report, and gets a code of its own.
      if [ "$code" = 1 ] && [ -s patchq.html ]; then code=10; fi
      exit "$code"
  artifacts:
    when: always
    paths: [patchq.html]
    reports:
      codequality: patchq-quality.json
      junit: patchq-junit.xml

patchq-check:
  extends: .patchq
  variables:
    PATCHQ_COMMAND: check
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

patchq-review:
  extends: .patchq
  variables:
    GIT_DEPTH: 0
  script:
    - npx --no-install patchq review --since "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --output html=patchq-review.html
  artifacts:
    expose_as: patchq review
    paths: [patchq-review.html]
    reports: null
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"

patchq-drift:
  extends: .patchq
  variables:
    PATCHQ_COMMAND: drift
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  # A finding marks the pipeline with a warning; a failed install, an unreachable upstream or a bug fails it.
  allow_failure:
    exit_codes: [10]
