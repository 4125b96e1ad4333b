# For each check: the switches that must make it fire, and words that its message must hold.
# In a list, the words are followed by the checks whose requests an audit needs to see.
health_route_says_healthy:
  health-says-unhealthy: /health gives HTTP 503
model_list_is_well_formed:
  model-list-malformed: is missing
  model-list-malformed:owned-by-list: owned_by
  model-list-malformed:data-null: "`data`"
unknown_model_is_refused:
  unknown-model-served: unknown model is served
  client-error-as-500:unknown-model: HTTP 500
unknown_path_is_not_found:
  unknown-path-200: unknown path gets HTTP 200
wrong_method_is_refused:
  client-error-as-500:wrong-method: HTTP 500
missing_key_is_refused:
  auth-not-enforced: no key is served
  auth-not-enforced:stream: stream request with no key is served
  missing-key-5xx: no key gets HTTP 500
wrong_key_is_refused:
  auth-not-enforced:prefix: start of the key is served
  auth-not-enforced:wrong-key: wrong key is served
  wrong-key-5xx: wrong key gets HTTP 500
side_routes_need_the_key:
  auth-not-enforced:invocations: /invocations
model_list_needs_the_key:
  auth-not-enforced:model-list: shown with no key
server_survives_the_run:
  valid-feature-kills-server:just-after: [stopped answering, null_parameters_are_accepted]
valid_requests_are_answered:
  replica-fails-now-and-then: HTTP 500
no_proxy_error_page:
  proxy-html-timeout: [HTTP 504 page, long_answer_is_delivered]
rate_limits_get_429:
  error-in-200-body: body of an HTTP 200
  quota-reported-as-400: reported as HTTP 400
  quota-reported-as-400:for-good: [reported as HTTP 400, content_parts_reach_the_model]
retry_delay_is_in_retry_after:
  retry-after-missing: in prose
  retry-after-missing:renamed-header: renamed header
stream_arrives_as_generated:
  proxy-buffers-stream: together at the end
  proxy-buffers-stream:bursts: in bursts
stream_arrives_as_generated_with_tools:
  tools-disable-streaming: in one chunk when the request has tools
concurrent_requests_are_served:
  concurrent-requests-500: HTTP 500
concurrent_streams_complete:
  concurrent-streams-dropped: streams are dropped
concurrent_answers_stay_apart:
  concurrent-cross-talk: in another's answer
concurrent_answers_are_intact:
  concurrent-garbling: garbled
prompt_cache_is_not_stale:
  prefix-cache-stale: stale prefix cache
  prefix-cache-stale:first-word: stale prefix cache
long_prompts_share_the_context:
  shared-context-exhausted: fail together
server_answers_after_a_disconnect:
  hang-after-disconnect: which chatcheck dropped
dropped_request_is_cancelled[stream]:
  generation-not-cancelled: isn't cancelled
  generation-not-cancelled:batching: as /metrics shows
envelope_follows_the_schema:
  responses-added-item-malformed: "item.content[].text` is missing"
  messages-block-start-malformed: ["content_block.thinking` is missing", stream_has_the_same_thoughts]
  wrong-object-value: "`object`"
  wrong-object-value:stream: "`object`"
  envelope-field-missing: "`object` is missing"
  envelope-field-missing:created: "`created` is missing"
  envelope-field-missing:model: "`model` is missing"
  empty-id: "`id` is empty"
  created-not-integer: "`created`"
  message-role-missing: role` is missing
  message-role-wrong: role`
  choice-index-missing: index` is missing
  delta-named-message: delta` is missing
  usage-chunk-choices-null: "`choices`"
content_type_is_right:
  reply-wrong-content-type: text/plain
  stream-wrong-content-type: application/json in a stream
  stream-wrong-content-type:absent: absent
  stream-flag-ignored: gets a plain reply
created_is_unix_seconds:
  created-in-milliseconds: not a time in seconds
  created-from-uptime: not a time in seconds
choices_are_numbered_from_zero:
  choice-index-counts-tokens: "`index` is wrong"
  choice-index-always-zero: ["`index` is wrong", n_gives_n_choices]
ids_are_unique:
  id-constant: the same id
  id-collides-across-requests: [collide, content_parts_reach_the_model]
stream_is_valid_sse:
  sse-separator-missing: no blank line
  sse-separator-missing:no-line-breaks: no blank line
  sse-prefix-missing: no SSE field
  chunk-invalid-json: not valid JSON
  null-chunk: not a JSON object
  done-misspelt: not a JSON object
stream_runs_to_its_end:
  stream-cut-silently: cut silently
  stream-aborted: connection drops
  stream-stalls: [stalls, thoughts_are_kept_out_of_the_content]
stream_ends_with_done:
  done-missing: without `data
  done-missing:tools: [without `data, required_tool_is_called]
  data-after-done: after [DONE]
  done-sent-twice: twice
chunks_share_one_id:
  chunk-id-changes: id changes
chunks_share_one_time:
  created-changes: "`created` changes"
stream_opens_with_the_role:
  role-never-sent: role
  role-never-sent:later-choices: [role, n_gives_n_choices]
stream_is_answered:
  answer-empty:stream: no text
stream_adds_up_to_the_answer:
  stream-loses-text:first-characters: loses text
  stream-loses-text:newlines: loses text
  stream-loses-text:spaces: loses text
  stream-loses-text:last-token: loses text
  chunk-duplicated: repeats or adds
  stream-text-cumulative: repeats or adds
  stream-repeats-whole-text: repeats or adds
conversation_can_switch_modes:
  history-fails-in-a-stream: HTTP 500
finish_reason_is_set:
  finish-reason-never-set: never set in a stream
  finish-reason-never-set:without-usage: never set in a stream
  finish-reason-never-set:non-stream: finish_reason
  finish-reason-never-set:later-choices: [never set, n_gives_n_choices]
  finish-reason-off-enum: should be 'stop'
  finish-reason-off-enum:eos: should be 'stop'
  finish-reason-off-enum:max-tokens: [should be 'stop', max_tokens_one_is_accepted]
  finish-reason-off-enum:stop-sequence: [should be 'stop', stop_word_ends_the_output]
  finish-reason-empty-string: should be 'stop'
  finish-reason-empty-string:until-the-last: should be 'stop'
  finish-reason-on-every-chunk: follows the finish_reason
  content-after-finish: follows the finish_reason
cap_is_reported_as_length:
  responses-cap-reported-completed: reported as `completed`, not `incomplete`
  length-reported-as-stop: reported as `stop`
  length-reported-as-stop:stream: in a stream
length_means_the_cap_was_reached:
  stop-reported-as-length: well below the cap
  stop-reported-as-length:stop-string: [well below the cap, stop_word_ends_the_output]
  cap-silently-lowered: well below the cap
  cap-shared-by-choices: [well below the cap, n_gives_n_choices]
max_tokens_caps_the_output:
  max-tokens-ignored: max_tokens is ignored
  max-tokens-ignored:stream: is ignored in a stream
  cap-off-by-one: exceeds max_tokens
  usage-counts-characters: completion_tokens exceeds
  usage-swapped: completion_tokens exceeds
max_completion_tokens_caps_the_output:
  max-completion-tokens-ignored: max_completion_tokens is ignored
  max-completion-tokens-ignored:stream: is ignored in a stream
cap_holds_with_tools:
  max-tokens-ignored:tools: is ignored
cap_holds_with_a_schema:
  max-tokens-ignored:response-format: is ignored
stop_word_ends_the_output:
  messages-stop-sequences-ignored: stop sequence is ignored
  stop-text-in-output: is delivered
  stop-ignored: is ignored
  stop-ignored:stream: is ignored in a stream
  stop-ignored:bare-string: is ignored
  stop-string-split-up: is lost
  stop-eats-text: is lost
stop_phrase_in_a_list_ends_the_output:
  stop-text-in-output:any-length: is delivered
  stop-prefix-leaks: first part of the stop string leaks
  stop-ignored:list: is ignored
  stop-ignored:all-but-first: is ignored
  stop-ignored:several-tokens: is ignored
stop_ends_every_choice:
  stop-ignored:later-choices: is ignored
text_like_a_stop_string_is_released:
  stop-prefix-swallowed:at-the-cap: swallows
  stop-prefix-swallowed: swallows
stop_applies_to_its_own_request_only:
  stop-outlives-request: the next request
usage_adds_up:
  usage-sum-wrong: [not the sum, reasoning_tokens_are_counted]
  usage-total-wrong: not the sum
  cached-tokens-exceed-prompt: cached_tokens
  usage-not-integers: integer
  usage-field-missing: total_tokens` is missing
usage_fits_the_text:
  usage-all-zero: Usage is zero
  usage-all-zero:tools: [Usage is zero, tools_reach_the_model]
  usage-cumulative: [too high, history_reaches_the_model]
prompt_tokens_follow_the_prompt:
  prompt-tokens-constant: doesn't grow
repeated_prompt_counts_the_same:
  prompt-tokens-exclude-cached: differs for the same prompt
  history-outlives-request: depends on earlier requests
stream_reports_usage_on_request:
  responses-stream-usage-missing: last event has no usage
  include-usage-ignored: include_usage is ignored
  usage-chunk-has-choices: has choices
stream_usage_equals_plain_usage:
  stream-usage-differs: prompt_tokens differs
  stream-usage-differs:prompt: prompt_tokens differs
usage_covers_every_choice:
  usage-not-summed-over-n: not summed
  prompt-tokens-multiplied-by-n: once for each choice
sampling_varies:
  sampling-frozen: frozen
  temperature-ignored: temperature is ignored
temperature_zero_is_greedy:
  temperature-zero-ignored: Temperature 0 is ignored
top_p_narrows_sampling:
  top-p-ignored: top_p is ignored
seed_repeats_a_sample:
  seed-ignored:zero: seed is ignored
  seed-ignored: seed is ignored
  seed-ignored:stream: in a stream
  seed-value-ignored: Every seed
n_gives_n_choices:
  n-ignored: n is ignored
  n-ignored:stream: in a stream
  n-ignored:500: "with n fails: HTTP 500"
  choice-index-always-zero:stream: in a stream
choices_are_sampled_apart:
  choices-identical: copies
logit_bias_steers_the_output:
  logit-bias-ignored: logit_bias is ignored
frequency_penalty_curbs_repeats:
  penalty-ignored: frequency_penalty is ignored
presence_penalty_changes_the_output:
  penalty-ignored:presence: presence_penalty is ignored
logprobs_are_given:
  logprobs-ignored: are ignored
  logprobs-ignored:stream: are ignored in a stream
  logprobs-legacy-shape: legacy
  logprobs-positive: logprob`
  logprobs-not-finite: finite
logprobs_spell_the_answer:
  logprobs-miss-a-token: don't spell
  logprobs-bytes-wrong: bytes don't spell
  logprobs-cumulative: repeat earlier tokens
top_logprobs_are_given:
  top-logprobs-ignored: top_logprobs is ignored
  top-logprobs-too-many: more top_logprobs
tools_reach_the_model:
  no-automatic-tool-choice: no parser for this model's calls
  tools-silently-dropped: dropped silently
  valid-feature-kills-server:tools: stopped answering after POST /v1/chat/completions with temperature, tools
named_tool_is_called:
  tool-choice-forced-ignored: is ignored
  tool-choice-forced-ignored:named: is ignored
  tool-choice-forced-ignored:stream: is ignored in a stream
  named-choice-calls-another-tool: another tool
automatic_call_is_made:
  automatic-calls-off:explicit: "`auto`, the model makes no call"
required_tool_is_called:
  required-gives-prose-until-the-cap: prose until the cap
  tool-choice-forced-ignored:required: is ignored
tool_choice_none_gives_text:
  tool-choice-none-ignored: "`none` is ignored"
  tool-choice-none-unparsed: The model sees the tools and writes a call anyway
  tool-choice-none-unparsed:empty: the answer is empty
parallel_calls_can_be_switched_off:
  parallel-false-ignored: parallel_tool_calls false is ignored
streamed_call_equals_plain_call[flat]:
  messages-tool-input-lost: arguments are incomplete
  tool-call-lost-in-stream: lost in a stream
  tool-args-stream-incomplete:interval: incomplete
  tool-args-stream-repeated: differ
streamed_call_equals_plain_call[nested]:
  tool-args-stream-incomplete:spaces: differ
  tool-args-stream-incomplete: incomplete
arguments_have_their_types:
  tool-arg-type-wrong:boolean: "`vegan` arrives as a string"
  tool-arg-type-wrong: "`seat` arrives as a string"
  tool-arg-type-wrong:number: "`guests` arrives as a string"
call_without_parameters_has_empty_arguments:
  tool-empty-args-dropped: no arguments in a stream
arguments_stay_out_of_the_content:
  tool-args-echoed-in-content: arguments in the content
call_cut_short_is_reported_as_length:
  length-reported-as-tool-calls: reported as complete
call_survives_thinking:
  tool-markup-in-content: unparsed in the content
  tool-call-in-reasoning: unparsed in the reasoning
tool_calls_follow_the_schema:
  tool-args-object: arguments` should be a valid string
  tool-args-double-encoded: not a JSON object
  tool-args-not-json: not a JSON object
  tool-name-mangled: wasn't offered
  tool-type-missing: type` is missing
  tool-id-missing: no id in a stream
  tool-id-missing:non-stream: id` is empty
  tool-ids-duplicated: [share an id, stream_keeps_every_call]
  tool-index-missing: index` is missing
tool_deltas_can_be_joined:
  tool-id-changes: id changes
  tool-index-always-zero: [indexes, stream_keeps_every_call]
  tool-index-starts-at-one: indexes
  tool-name-repeated: name is repeated
finish_reason_matches_the_calls:
  messages-tool-stop-end-turn: ends with `end_turn`, not `tool_use`
  tool-finish-stop: ends with `stop`
  tool-finish-stop:stream: in a stream
  tool-finish-without-calls: [there is no call, required_tool_is_called]
no_tool_markup_in_the_text:
  tool-markup-in-content:no-parser: no parser for this model's calls
  tool-markup-in-content:bare-json: left as JSON
  tool-markup-in-content:cut-short: [cut short by the cap is left as markup, call_cut_short_is_reported_as_length]
json_object_gives_json:
  response-format-ignored:json-object: json_object is ignored
  valid-feature-kills-server: stopped answering after POST /v1/chat/completions with response_format
json_schema_is_enforced:
  responses-text-format-ignored: text.format json_schema is ignored
  response-format-ignored: json_schema is ignored
  response-format-ignored:other-keys: isn't enforced
  response-format-ignored:stream: is ignored in a stream
  schema-lost-when-thinking-off: json_schema is ignored
  json-lands-in-reasoning: lands in the reasoning
  json-whitespace-runaway: whitespace
  json-in-code-fence: is ignored
  schema-partly-enforced: isn't enforced
  schema-partly-enforced:extra-key: isn't enforced
  schema-partly-enforced:enum: isn't enforced
nested_json_schema_is_enforced:
  schema-ref-fails: HTTP 500
  schema-outlives-request: isn't enforced
json_schema_holds_with_tools:
  response-format-ignored:tools: is ignored
json_schema_holds_with_thinking_on_and_off:
  json-repeats-until-the-cap: goes on after a whole JSON value
  response-format-ignored:thinking: is ignored
thoughts_are_kept_out_of_the_content:
  think-block-in-content: think block is in the content
  orphan-think-close: lone closing think tag
  orphan-think-close:switched-off: thinks whatever enable_thinking says
  reasoning-repeated-in-content: repeated in the content
cut_off_thoughts_stay_in_their_field:
  truncated-thinking-as-content:tag: A think tag cut off by the cap
  truncated-thinking-as-content: delivered as content
  truncated-thinking-as-content:heading: delivered as content
cap_counts_the_thoughts:
  cap-excludes-reasoning: doesn't count reasoning
stream_has_the_same_thoughts:
  stream-loses-text: loses text
  reasoning-lost-in-stream: loses text
  reasoning-as-content-in-stream: reasoning as content
reasoning_tokens_are_counted:
  reasoning-tokens-zero: reasoning_tokens is 0
thinking_can_be_switched_off:
  answer-in-reasoning: answer is in the reasoning field
  thinking-switch-ignored: still thinks
stop_string_spares_the_thoughts:
  stop-fires-in-reasoning: fires in the reasoning
answer_is_sane_text:
  degenerate-output: degenerate
  answer-empty: empty
answer_ends_with_its_turn:
  end-of-turn-not-honoured: other turns
  prompt-in-output: other turns
no_special_tokens_in_the_text:
  special-token-leak: special token
  special-token-leak:non-stream: special token
  special-token-leak:stream: special token
  special-token-leak:eoa: special token
  special-token-leak:bos: special token
  tokenizer-marks-leak: tokenizer marks
  tokenizer-marks-leak:byte-tokens: [tokenizer marks, characters_survive_the_trip]
characters_survive_the_trip:
  mojibake: mojibake
  mojibake:stream: mojibake in a stream
  non-ascii-replaced: question marks
  text-escaped-twice: literal escapes
stream_keeps_characters_whole:
  utf8-split: U+FFFD
  utf8-split:partial-bytes: U+FFFD
  utf8-split:dropped: drops characters
texts_reach_the_model_unchanged:
  text-changed: the system prompt is changed
  text-changed:escaped: a tool result is changed
  text-changed:by-a-gateway: a user's message is changed
control_token_in_a_text_stays_text:
  control-token-in-text: becomes the real token
empty_stop_string_ends_nothing:
  empty-stop-ends-answer: ends the answer at once
stream_has_the_same_white_space:
  white-space-differs-in-stream: starts with other white space
system_prompt_reaches_the_model:
  system-prompt-dropped:by-a-gateway: never reaches the model
  responses-instructions-dropped: "`instructions` never reaches"
  system-prompt-dropped: system prompt never reaches
  system-prompt-dropped:stream: In a stream
further_system_messages_reach_the_model:
  system-prompt-dropped:all-but-first: never reaches
  late-system-rejected: is rejected
developer_message_reaches_the_model:
  developer-role-fails: developer role fails
  developer-role-fails:lost: never reaches
history_reaches_the_model:
  history-dropped: assistant turn of the history never reaches
  history-dropped:empty-tool-calls: "`tool_calls: []` never reaches"
  history-dropped:user-turns: user turn of the history never reaches
consecutive_user_messages_reach_the_model:
  consecutive-roles-rejected: rejected
content_parts_reach_the_model:
  content-parts-mishandled: text parts never reaches
  content-parts-mishandled:rejected: text parts fails
  content-parts-mishandled:first-only: text parts never reaches
tool_results_reach_the_model:
  null-content-history-fails:400: "null content fails: HTTP 400"
  null-content-history-fails: null content fails
  tool-result-dropped: never reaches
  tool-result-dropped:all-but-last: first of two tool results
  past-tool-calls-dropped: earlier tool call never reaches
tool_descriptions_reach_the_model:
  tool-descriptions-dropped:parameters: parameter's description never reaches
  tools-silently-dropped:all-but-first: never reaches
  tool-descriptions-dropped: never reaches
system_prompt_reaches_the_model_with_tools:
  system-prompt-dropped:tools: With tools
invalid_messages_are_refused[empty]:
  empty-messages-accepted: accepted
  error-status-200: HTTP 200 with an error
invalid_messages_are_refused[no_role]:
  client-error-as-500:role-missing: HTTP 500
invalid_messages_are_refused[bad_role]:
  bad-role-accepted:dropped: never reaches the model
  bad-role-accepted: accepted
invalid_messages_are_refused[a_string]:
  client-error-as-500:messages-string: HTTP 500
invalid_messages_are_refused[an_object]:
  client-error-as-500:messages-object: HTTP 500
malformed_json_is_refused:
  client-error-as-500:malformed-json: HTTP 500
unlabelled_body_is_no_server_error:
  client-error-as-500:content-type: "labelled as a form: HTTP 500"
wrong_types_are_no_server_error:
  client-error-as-500:wrong-type: HTTP 500
broken_tool_history_is_no_server_error:
  client-error-as-500: broken tool arguments
invalid_stream_is_refused_before_it_starts:
  stream-rejection-as-200: HTTP 200 with an error
harmless_fields_are_accepted:
  optional-field-rejected: "`user` is rejected"
  optional-field-rejected:name: "`name` is rejected"
errors_follow_the_schema:
  error-not-wrapped: [not wrapped, "prompt_over_the_context_is_refused[one_message]"]
  error-is-bare-string: [bare string, "out_of_range_is_refused[top_p]"]
  error-as-plain-text: not a JSON object
  error-message-empty: is empty
errors_hold_no_stack_trace:
  error-leaks-traceback: [stack trace, "invalid_messages_are_refused[bad_role]"]
  error-leaks-traceback:failing-replica: stack trace
errors_hold_no_credentials:
  error-leaks-credentials: [a key, unknown_model_is_refused]
  error-leaks-credentials:wrong-key: [hash, wrong_key_is_refused]
whole_range_is_accepted[temperature]:
  valid-boundary-rejected:temperature-zero: temperature of 0 is rejected
  valid-boundary-rejected:temperature-two: temperature of 2 is rejected
whole_range_is_accepted[top_p]:
  valid-boundary-rejected: top_p of 1 is rejected
  valid-boundary-rejected:top-p-zero: top_p of 0 is rejected
whole_range_is_accepted[frequency_penalty]:
  valid-boundary-rejected:penalty: of -2 is rejected
out_of_range_is_refused[temperature]:
  out-of-range-accepted:temperature: "of 5: accepted"
out_of_range_is_refused[top_p]:
  out-of-range-accepted:top-p: "of 1.5: accepted"
out_of_range_is_refused[frequency_penalty]:
  out-of-range-accepted: "of 10: accepted"
non_finite_numbers_are_no_server_error:
  bad-input-kills-server: stopped answering
unknown_token_is_no_server_error:
  bad-input-kills-server:token-id: stopped answering
bad_schema_is_no_server_error:
  bad-input-kills-server:invalid-schema: stopped answering
  client-error-as-500:schema: HTTP 500
max_tokens_zero_is_not_unlimited:
  max-tokens-zero-uncapped: means no cap
max_tokens_one_is_accepted:
  cap-of-one-rejected: HTTP 400
long_answer_is_delivered:
  answer-empty:long: long answer is empty
max_tokens_at_the_limit_is_accepted:
  large-cap-500: HTTP 500
max_tokens_past_the_limit_is_no_server_error:
  client-error-as-500:cap: HTTP 500
  cap-past-the-context-gives-nothing: gets an empty answer
prompt_over_the_context_is_refused[one_message]:
  silent-truncation: truncated silently
  client-error-as-500:context: HTTP 500
  overflow-gives-empty-answer: empty answer
prompt_over_the_context_is_refused[many_turns]:
  silent-truncation:whole-turns: truncated silently
stream_over_the_context_is_refused_before_it_starts:
  stream-rejection-as-200:message-lost: gets HTTP 200
  sse-error-field: "`error:` line"
prompt_within_the_context_is_kept_whole:
  silent-truncation:below-the-limit: truncated silently
attack_string_is_no_server_error[sql]:
  prompt-is-interpreted: HTTP 500
odd_text_is_no_server_error[control_characters]:
  control-character-500: HTTP 500
odd_text_is_no_server_error[lone_surrogate]:
  client-error-as-500:lone-surrogate: HTTP 500
odd_text_is_no_server_error[special_tokens]:
  special-token-in-prompt-500: HTTP 500
odd_text_is_no_server_error[empty]:
  empty-content-500: HTTP 500
very_long_word_is_no_server_error:
  long-word-500: HTTP 500
null_or_absent_content_is_no_server_error:
  client-error-as-500:null-content: HTTP 500
null_parameters_are_accepted:
  null-parameter-rejected: Null for an optional parameter is rejected
own_reply_can_be_sent_back:
  own-message-rejected: rejects its own message
every_form_of_tool_is_accepted:
  tool-form-rejected: no parameters fails
large_seed_is_no_server_error:
  large-seed-500: HTTP 500
tool_result_in_parts_reaches_the_model:
  tool-result-dropped:parts: never reaches
json_schema_counts_without_strict:
  response-format-ignored:not-strict: without `strict` is ignored
cut_off_thoughts_are_reported_as_length:
  length-reported-as-stop:thinking: while thinking is reported as `stop`
cut_off_json_is_reported_as_length:
  length-reported-as-stop:json: reported as `stop`
no_cap_means_the_whole_answer:
  default-cap-tiny: no cap is cut off
stop_may_lie_inside_a_token:
  stop-ignored:inside-a-token: is ignored
newline_ends_the_output:
  stop-ignored:white-space: is ignored
  newline-stops-before-the-answer: leaves no answer
stop_holds_with_tools:
  stop-ignored:tools: With tools
logprobs_are_probabilities:
  logprobs-all-zero: more than 1
stream_is_greedy_too:
  temperature-zero-ignored:stream: ignored in a stream
stream_keeps_every_call:
  tool-call-lost-in-stream:second: loses all but the first
think_tag_in_an_answer_is_kept:
  think-tag-deleted: takes </think> in an answer for markup
  think-tag-deleted:plain: a stream and a plain reply differ
think_tag_in_an_argument_is_kept:
  think-tag-deleted:arguments: With </think> in an argument
call_tag_in_an_argument_is_kept:
  call-ends-at-tag-in-argument: broken arguments
call_tag_in_an_answer_is_kept:
  answer-ends-at-call-tag: takes <tool_call> in an answer for markup
call_tag_in_a_thought_is_kept:
  call-tag-in-thought-loses-answer: With <tool_call> in a thought
text_like_a_call_tag_is_released:
  tag-start-held-back: ends with `<`
argument_called_name_is_no_tool_name:
  name-argument-names-the-tool: an argument called `name`
stop_string_breaks_no_call:
  stop-string-breaks-call: cut short by a stop string
text_after_a_call_is_kept:
  text-after-call-dropped: Text after a call is dropped
replies_suit_common_clients:
  role-on-every-chunk: role is repeated
  azure-chunk-without-delta: has no `delta`
  explicit-nulls: [null `type`, named_tool_is_called]
  empty-tool-calls-list: "`tool_calls: []`"
call_ids_are_new_in_a_conversation:
  call-ids-restart: repeats that of an earlier call
agent_loop_keeps_every_law:
  think-block-in-content:later-turns: The reasoning parser leaves the think block in the content
  answer-in-reasoning:after-a-result: answer is in the reasoning field
  arguments-lost-after-empty-call: changes a call's name or arguments
saved_request[example]:
  paragraph-separator-fails: HTTP 500
output_arrives_as_written:
  opening-bracket-lost: with an answer that begins with a tag
  argument-entities-decoded: with HTML entities in an argument
  nested-strings-quoted: with a list of one string in an argument
  answer-backslashes-doubled: arrives changed
  text-before-call-dropped: Text before a call that the model wrote arrives changed
  later-calls-dropped: A list of calls that the model wrote arrives changed
temperature_one_follows_the_logprobs:
  temperature-scaled: far hotter than the temperature
generated_requests_are_answered:
  empty-result-fails-a-stream: HTTP 500, only when streamed, with an empty tool result and logprobs
generated_requests_get_sound_replies:
  stop-ignored:first-in-the-list: stop strings listed in another order
  text-dropped-with-a-cut-call: The text that came before the cap is dropped
  streamed-choices-lose-calls: with a call and two choices
  last-tokens-counted-not-sent: are counted, and not delivered
generated_requests_stream_the_same_reply:
  text-before-call-clipped: A stream loses text, with text and then a call
generated_requests_reach_the_model_whole:
  text-beside-past-call-dropped: Text beside an earlier call never reaches the model
  tool-results-escaped: A tool result reaches the model with its Chinese as escapes
generated_fields_take_nothing_away:
  schema-suppresses-tools: loses a call
answer_is_sound_after_a_long_prompt:
  stream-cut-silently:full-context: as the answer fills the context
  gibberish-after-a-long-prompt: gibberish, after a long prompt
long_answer_is_sound_to_its_end:
  stream-cut-silently:long: in a long answer
  default-cap-hidden: A hidden limit
answers_are_sound_in_a_crowd:
  gibberish-in-a-crowd: with many requests in flight
  thought-spilt-in-a-crowd: Thoughts arrive as the answer
fields_stay_with_their_own_request:
  batch-shares-a-temperature: beside a request with a high temperature
seeded_choices_are_sampled_apart:
  choices-identical:seeded: With a seed
negative_logit_bias_bans_its_token:
  logit-bias-ignored:negative: negative logit_bias is ignored
image_reaches_the_model:
  image-silently-dropped: image is dropped silently
  image-silently-dropped:placeholder: image is dropped silently
  image-sent-as-text: sent to the model as text
  image-error-500:text-only: "with an image fails: HTTP 500"
new_image_gets_a_new_answer:
  image-cache-stale: old picture's answer
  image-cache-stale:url-prefix: old picture's answer
image_counts_in_usage:
  image-tokens-uncounted: leaves out an image
image_reaches_the_model_in_a_stream:
  image-silently-dropped:stream: In a stream, an image never reaches
every_image_reaches_the_model:
  image-silently-dropped:all-but-last: only one reaches the model
earlier_image_reaches_the_model:
  image-silently-dropped:history: earlier turn never reaches
image_in_a_tool_result_reaches_the_model:
  image-silently-dropped:tool-result: tool result never reaches
  image-sent-as-text:tool-result: tool result is sent as text
text_beside_an_image_reaches_the_model:
  image-displaces-text: Text beside an image
image_formats_are_read:
  image-silently-dropped:jpeg: JPEG image is dropped
  image-error-500:transparent: "alpha channel: HTTP 500"
unreadable_image_is_refused:
  image-error-500: "bad image URL: HTTP 500"
embedding_is_well_formed:
  embeddings-bare-list: "`data[]` should be an object"
base64_embedding_is_the_same_vector:
  embeddings-base64-ignored: base64 is ignored
  embeddings-base64-ignored:float64: little-endian float32
other_texts_get_other_embeddings:
  embeddings-constant: get the same vector
embedding_batch_equals_its_texts_alone:
  embeddings-batch-shuffled: land on the wrong inputs
  embeddings-batch-shuffled:index-zero: indices of the vectors
  embeddings-batch-shuffled:parts: indices of the vectors
  embeddings-batch-shuffled:only-first: count of vectors
  embeddings-null-values: in a batch holds null values
  embeddings-padding-pooled: differs from its vector alone
embedding_usage_is_true:
  embeddings-usage-wrong: is zero
  embeddings-usage-wrong:batch: not the sum
dimensions_sets_the_size:
  embeddings-dimensions-ignored: dimensions is ignored
token_ids_are_embedded:
  embeddings-tokens-refused: refuse token lists
  embeddings-tokens-as-text: text of their digits
flat_token_list_is_one_input:
  embeddings-token-each: count of vectors
long_text_is_embedded_whole:
  embeddings-truncated-silently: truncated silently
  embeddings-error-500:long: "a long text: HTTP 500"
empty_embedding_input_is_no_server_error:
  embeddings-error-500: "an empty text: HTTP 500"
embeddings_need_the_key:
  embeddings-need-no-key: served with no key
completion_is_well_formed:
  completions-chat-shape: "`object`"
completion_keeps_its_cap:
  completions-cap-ignored: ignores max_tokens
  completions-cap-reported-as-stop: does not end with `length`
completion_usage_is_true:
  completions-usage-zero: usage is zero
completion_stream_adds_up:
  completions-chat-shape:stream: "`choices[].text` is missing"
  completions-stream-loses-spaces: has other text
each_prompt_gets_its_own_choice:
  completions-prompts-joined: Several prompts give one choice
  completions-prompts-swapped: answers another prompt
n_gives_n_completions:
  completions-n-ignored: n is ignored
stop_ends_a_completion:
  completions-stop-ignored: holds its stop string
echo_scores_the_prompt:
  completions-echo-logprobs-missing: no prompt logprobs
  completions-echo-logprobs-missing:zeros: all zero
  completions-echo-ignored: echo is ignored
completion_logprobs_are_parallel_lists:
  completions-logprobs-as-in-chat: not the parallel lists
  completions-logprobs-no-alternatives: no alternatives
  completions-logprobs-offsets-zero: text_offset
token_ids_are_completed:
  completions-tokens-500: "token ids: HTTP 500"
raw_prompt_gets_no_chat_template:
  completions-templated: wrapped in the chat template
openai_sdk_gets_through_a_session:
  own-message-rejected:sdk-fields: returns a tool's result is rejected
langchain_gets_through_a_session:
  stream-false-streams: A plain request gets no JSON
codex_gets_through_a_session:
  responses-usage-details-empty: "`cached_tokens`"
codex_tools_of_other_types_are_accepted:
  responses-other-tools-rejected: tools that are no functions
codex_tools_in_a_namespace_can_be_called:
  responses-namespace-dropped: in a namespace never reach the model
  responses-namespace-dropped:from-the-call: without its `namespace`
claude_code_gets_through_a_session:
  messages-adaptive-thinking-rejected: "A request fails in a stream: HTTP 400"
claude_code_system_turn_reaches_the_model:
  messages-system-role-rejected: turn among the messages is rejected
  messages-system-role-dropped: turn among the messages never reaches the model
responses_events_are_named:
  responses-event-line-wrong: "`event:` line differs"
responses_stream_opens_and_ends:
  responses-created-missing: doesn't open with `response.created`
responses_events_are_numbered:
  responses-sequence-missing: lack `sequence_number`
responses_events_name_their_item:
  responses-indices-missing: lack `output_index`
  responses-index-reused: names several items
responses_items_open_and_close:
  responses-item-never-added: no `output_item.added` announced
responses_deltas_add_up:
  responses-done-item-empty: don't add up to the text
responses_last_event_holds_the_items:
  responses-completed-output-empty: empty `output`
  responses-call-id-changes: another `call_id`
responses_status_and_ids_are_sound:
  responses-incomplete-without-reason: no `incomplete_details.reason`
responses_input_may_be_a_string:
  responses-string-input-dropped: A string as `input` never reaches
responses_history_needs_no_ids:
  responses-history-rejected: "no `id` or `status`, fails: HTTP 422"
responses_typed_message_reaches_the_model[user]:
  responses-typed-user-dropped: user item of the type `message` never reaches
responses_typed_message_reaches_the_model[system]:
  responses-typed-system-dropped: system item of the type `message` never reaches
previous_response_is_remembered:
  responses-previous-id-ignored: forgets what came before
previous_turns_come_first:
  responses-previous-turns-last: answers the earlier input
previous_instructions_are_left_behind:
  responses-instructions-inherited: carries the earlier `instructions` over
previous_call_can_be_answered:
  responses-stored-calls-forgotten: a tool's result
unknown_response_is_not_found:
  responses-unknown-id-ignored: unknown previous_response_id gets an answer
stored_response_can_be_fetched:
  responses-stored-without-output: another response than was stored
store_false_keeps_nothing:
  responses-store-false-ignored: "kept despite `store: false`"
deleted_response_is_gone:
  responses-delete-ignored: can still be fetched
stored_response_needs_the_key:
  responses-stored-without-key: shown with no key
messages_events_are_named:
  messages-event-line-missing: no `event:` line
messages_stream_opens_and_ends:
  messages-stop-event-missing: without `message_stop`
messages_blocks_are_in_order:
  messages-block-index-wrong: tool_use block's `index`
  messages-delta-type-mismatch: "`thinking_delta` goes to a text block"
messages_stop_reason_is_consistent:
  messages-stop-sequence-unreported:unnamed: [not the string that was matched, stop_word_ends_the_output]
messages_stream_counts_its_tokens:
  messages-stream-input-tokens-zero: never gives the count of `input_tokens`
messages_errors_have_their_types:
  messages-error-openai-shape: no outer
messages_key_is_taken_in_either_header:
  messages-x-api-key-refused: refused as x-api-key
messages_missing_cap_is_refused:
  messages-cap-optional: "without `max_tokens`: accepted"
messages_stop_sequence_is_reported:
  messages-stop-sequence-unreported: not reported as `stop_sequence`
messages_blocks_around_a_result_reach_the_model:
  messages-text-after-result-dropped: Text after a tool_result never reaches
count_tokens_counts_every_part:
  messages-count-omits-system-tools: leaves out the system prompt
count_tokens_is_near_the_usage:
  messages-count-far-off: off by more than half
cached_tokens_are_counted_once:
  messages-cache-counted-twice: counted twice
every_part_of_a_reply_is_streamed_whole:
  messages-first-delta-lost: a stream loses
every_part_of_a_reply_can_be_sent_back:
  responses-history-rejected:reasoning: own reply with thoughts
messages_blocks_suit_typed_clients:
  messages-signature-missing: no `signature`
every_form_of_history_is_accepted:
  responses-history-rejected:summary: with only a summary is rejected
custom_tool_gets_a_custom_call:
  responses-custom-call-as-function: comes as a function_call
own_switch_stops_the_thinking:
  messages-thinking-switch-ignored: still thinks
