# Tests your endpoint: `-m release` on merge requests, everything on a schedule or by hand.
# `chatcheck init --ci gitlab` writes this file. chatcheck's docs/ci.md lists its variables.

.chatcheck:
  image: $CHATCHECK_IMAGE
  variables:
    CHATCHECK_IMAGE: python:3.12 # a project or group variable overrides this
  timeout: 2h
  before_script:
    - python -m pip install "${CHATCHECK_SOURCE:?set it to the git URL or path of chatcheck}"
  script:
    - >-
      chatcheck run -m "$MARKERS" --chat-wait=300 --chat-label="$CI_COMMIT_SHA"
      ${CHATCHECK_BASELINE:+"--chat-baseline=$CHATCHECK_BASELINE" --chat-fail-on=new}
      ${CHATCHECK_FAIL_ON:+"--chat-fail-on=$CHATCHECK_FAIL_ON"}
      ${CHATCHECK_KNOWN:+"--chat-known=$CHATCHECK_KNOWN"}
      --chat-json=reports/result.json --junitxml=reports/junit.xml --html=reports/report.html
  after_script:
    - >-
      [ -z "$CHATCHECK_BASELINE" ] ||
      chatcheck compare "$CHATCHECK_BASELINE" reports/result.json --markdown reports/changes.md || true
  artifacts:
    when: always
    paths: [reports/]
    reports:
      junit: reports/junit.xml

chatcheck-smoke:
  extends: .chatcheck
  variables:
    MARKERS: release
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"

chatcheck-nightly:
  extends: .chatcheck
  variables:
    MARKERS: ""
  # Two full runs at once would disturb each other's timings.
  resource_group: chatcheck
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
