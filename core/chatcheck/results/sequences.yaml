# The checks whose faults no single request shows. Their findings carry a script.

# It sends the check's requests as they were sent: in turn, at once, or broken off.
in_sequence: >
  concurrent_requests_are_served concurrent_streams_complete concurrent_answers_stay_apart
  concurrent_answers_are_intact prompt_cache_is_not_stale long_prompts_share_the_context
  answers_are_sound_in_a_crowd fields_stay_with_their_own_request
  server_answers_after_a_disconnect dropped_request_is_cancelled
  new_image_gets_a_new_answer stop_applies_to_its_own_request_only repeated_prompt_counts_the_same
  nested_json_schema_is_enforced cached_tokens_are_counted_once

  sampling_varies temperature_zero_is_greedy stream_is_greedy_too top_p_narrows_sampling
  seed_repeats_a_sample presence_penalty_changes_the_output negative_logit_bias_bans_its_token

  previous_response_is_remembered previous_turns_come_first previous_instructions_are_left_behind
  previous_call_can_be_answered stored_response_can_be_fetched store_false_keeps_nothing
  deleted_response_is_gone stored_response_needs_the_key

# If the finding has these words, it sends one request many times, since the fault comes and goes,
# or builds up. So it does for any audit whose proof is a server error for a valid request.
repeated:
  valid_requests_are_answered: ""
  rate_limits_get_429: ""
  retry_delay_is_in_retry_after: ""
  usage_fits_the_text: too high
