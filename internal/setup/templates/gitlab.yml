spec:
  inputs:
    merge_request:
      description: A merge request to review, by its number
      default: ""
      regex: ^[0-9]*$
    commit:
      description: The head commit that you vouch for
      default: ""
      regex: ^[0-9a-f]*$
---
assay-review: # never "Assay", which is the status's name
  image: REGISTRY/assay@DIGEST # fill in
  inherit:
    default: false # no before_script or cache runs beside the secrets
  needs: [] # and no other job's artifacts or variables arrive
  variables:
    GIT_STRATEGY: empty # Assay reads the change as git objects
    MR_NUMBER: $[[ inputs.merge_request ]]
    MR_COMMIT: $[[ inputs.commit ]]
    ASSAY_MAX_RUNS_PER_HOUR: "30"
    ASSAY_MAX_RUNS_PER_AUTHOR_PER_HOUR: "6"
    ASSAY_MAX_TOKENS_PER_PR: "5000000"
    ASSAY_PUBLISH: "false" # report-only: no comment, and no status, which would fail the pipeline
  allow_failure: true # report-only: the job does not fail the pipeline
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $MR_NUMBER != "" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: assay-${CI_MERGE_REQUEST_IID}$[[ inputs.merge_request ]] # one run at a time
  timeout: 20m
  script:
    - assay action
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json

# GitLab shows a merge request's findings only if its target has a report to compare with.
assay-baseline:
  extends: assay-review
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - echo '[]' > gl-code-quality-report.json
