# Tests your endpoint: `-m release` on pull requests, everything nightly.
# `chatcheck init --ci github` writes this file. chatcheck's docs/ci.md lists its variables.
name: chatcheck

on:
  pull_request:
  schedule:
    - cron: "17 19 * * *" # UTC
  workflow_dispatch:

permissions:
  contents: read

jobs:
  suite:
    runs-on: ${{ vars.CHATCHECK_RUNNER || 'ubuntu-latest' }}
    container: ${{ vars.CHATCHECK_IMAGE || 'python:3.12' }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Install
        env:
          CHATCHECK_SOURCE: ${{ secrets.CHATCHECK_SOURCE || vars.CHATCHECK_SOURCE }}
          PIP_INDEX_URL: ${{ secrets.PIP_INDEX_URL || vars.PIP_INDEX_URL }}
        run: python -m pip install "${CHATCHECK_SOURCE:?set it to the git URL or path of chatcheck}"

      - name: Test
        env:
          API_BASE_URL: ${{ secrets.API_BASE_URL || vars.API_BASE_URL }}
          API_KEY: ${{ secrets.API_KEY }}
          API_MODEL: ${{ vars.API_MODEL }}
          API_FINGERPRINT: ${{ vars.API_FINGERPRINT }}
          JUDGE_BASE_URL: ${{ secrets.JUDGE_BASE_URL || vars.JUDGE_BASE_URL }}
          JUDGE_API_KEY: ${{ secrets.JUDGE_API_KEY }}
          JUDGE_MODEL: ${{ vars.JUDGE_MODEL }}
          CHATCHECK_BASELINE: ${{ vars.CHATCHECK_BASELINE }}
          CHATCHECK_FAIL_ON: ${{ vars.CHATCHECK_FAIL_ON }}
          CHATCHECK_KNOWN: ${{ vars.CHATCHECK_KNOWN }}
          CHATCHECK_LANG: ${{ vars.CHATCHECK_LANG }}
          MARKERS: ${{ github.event_name == 'pull_request' && 'release' || '' }}
        run: >-
          chatcheck run -m "$MARKERS" --chat-wait=300 --chat-label="$GITHUB_SHA"
          ${CHATCHECK_BASELINE:+"--chat-baseline=$CHATCHECK_BASELINE" --chat-fail-on=new}
          ${CHATCHECK_FAIL_ON:+"--chat-fail-on=$CHATCHECK_FAIL_ON"}
          ${CHATCHECK_KNOWN:+"--chat-known=$CHATCHECK_KNOWN"}
          --chat-json=reports/result.json --junitxml=reports/junit.xml --html=reports/report.html

      - name: Say what changed
        if: ${{ !cancelled() && vars.CHATCHECK_BASELINE }}
        env:
          CHATCHECK_BASELINE: ${{ vars.CHATCHECK_BASELINE }}
        # The step above has given the verdict, so this one never fails.
        run: |
          chatcheck compare "$CHATCHECK_BASELINE" reports/result.json --markdown reports/changes.md || true
          cat reports/changes.md >> "$GITHUB_STEP_SUMMARY" || true

      - uses: actions/upload-artifact@v5
        if: always()
        with:
          name: chatcheck-reports
          path: reports/
