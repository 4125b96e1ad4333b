# Defaults for a team. `.env` and the environment override them; keep keys out of this file.
# docs/settings.md lists every setting.
retry_attempts: 3
retry_min_wait: 2
retry_max_wait: 10
output_limit: 4096
prompt_token_budget: 48000
