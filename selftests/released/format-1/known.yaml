format: 1
known:
- check: stream_ends_with_done
  cause: 'A stream closes without `data: [DONE]`'
  reason: Already failing on 2026-12-26; not reviewed
