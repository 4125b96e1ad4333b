# Which finding explains which. A wrong link hides a fault, so each asks for evidence in the words.
#
#   cause     the checks of which one must have a finding
#   says      a pattern that its first line must hold
#   server    only on a server that calls itself this
#   blocks    a pattern in "FEATURE: FIRST LINE" of each inconclusive check that it is in the way of
#   explains  other checks, and a pattern that each cause of their finding must hold
#   repeats   other checks, whose finding must have none but the same causes
#
# The first link that fits is taken. None is needed for a blocked check that quotes a finding, for
# variants of a server check with the same causes, or for an audit that fails only on the proof of
# another finding.

# Tools
- cause: [tools_reach_the_model]
  says: never reach the model
  blocks: "[Tt]ools never reach the model|no tool arrives"
- # llama.cpp learns the form of a call from how the template writes an earlier one.
  cause: [tool_results_reach_the_model]
  says: earlier tool call never reaches the model
  server: llama.cpp
  blocks: &no_call
    "ma[dk]es? no (second )?call|finding: no call|before any call|in an argument$|^tools: The run had no"
  explains:
    no_tool_markup_in_the_text: markup|left as JSON
    named_tool_is_called: is ignored|gives prose
    required_tool_is_called: is ignored|gives prose
    tool_choice_none_gives_text: call markup is the answer
    call_survives_thinking: left unparsed
- cause: [no_tool_markup_in_the_text]
  says: markup is in the content|left as
  blocks: *no_call
  explains:
    call_survives_thinking: left unparsed
- cause: [streamed_call_equals_plain_call]
  says: is lost in a stream
  blocks: nothing is delivered, in a stream|streams differ
  explains:
    named_tool_is_called: is ignored in a stream
    required_tool_is_called: is ignored in a stream
- cause: [streamed_call_equals_plain_call]
  says: arguments are incomplete
  blocks: arguments are no JSON
  explains:
    tool_calls_follow_the_schema: arguments are not a JSON object in a stream
- cause: [tool_calls_follow_the_schema]
  blocks: "finding: no call$"
- cause: [tool_results_reach_the_model]
  blocks: A tool result never reaches
- cause: [codex_tools_of_other_types_are_accepted]
  blocks: a namespace is refused
- cause: [codex_gets_through_a_session, claude_code_gets_through_a_session]
  blocks: the first request fails

# The template
- cause: [system_prompt_reaches_the_model]
  says: never reaches the model
  blocks: system (prompt|message) never reaches
- cause: [history_reaches_the_model]
  says: assistant turn
  blocks: assistant message never reaches

# Answers
- cause: [answer_is_sane_text]
  says: The answer is empty|output is degenerate
  blocks: gave no answer|has no answer|[Aa]ll answers are empty|nothing is delivered
  explains:
    json_object_gives_json: is ignored|isn't JSON
    json_schema_is_enforced: is ignored|isn't JSON
    sampling_varies: Sampling is frozen
    logit_bias_steers_the_output: is ignored
- cause: [content_type_is_right]
  says: gets a plain reply
  blocks: a request for a stream gets no stream|finds no .*chunk
- cause: [stream_adds_up_to_the_answer]
  blocks: streams differ
- cause: [stream_adds_up_to_the_answer]
  says: repeats or adds text
  explains:
    max_tokens_caps_the_output: is ignored in a stream
    max_completion_tokens_caps_the_output: is ignored in a stream
    usage_fits_the_text: too low for the text in a stream
    logprobs_spell_the_answer: don't spell the answer in a stream
    json_object_gives_json: isn't JSON in a stream
    json_schema_is_enforced: isn't JSON in a stream
- cause: [every_part_of_a_reply_can_be_sent_back, own_reply_can_be_sent_back]
  blocks: even its plainest reply is refused

# Caps
- cause: [max_tokens_caps_the_output, max_completion_tokens_caps_the_output]
  blocks: the cap is exceeded anyway|the cap has no effect|every cap is ignored
- cause: [max_tokens_caps_the_output]
  says: completion_tokens exceeds
  explains:
    max_completion_tokens_caps_the_output: completion_tokens exceeds
- cause: [cap_is_reported_as_length]
  says: reported as `stop`
  blocks: no cap ends with `length`
  explains:
    call_cut_short_is_reported_as_length: reported as complete
    cut_off_thoughts_are_reported_as_length: "`stop`"
- cause: [max_tokens_caps_the_output]
  says: is ignored
  blocks: no cap ends with `length`
- cause: [prompt_over_the_context_is_refused]
  blocks: a plain request isn't refused either

# Optional fields
- cause: [stop_word_ends_the_output]
  blocks: even a plain stop word fails|stop is ignored
  repeats: [stop_phrase_in_a_list_ends_the_output]
- cause: [stop_string_spares_the_thoughts]
  blocks: the stop string fires in the thoughts
- cause: [json_schema_is_enforced]
  blocks: even a flat schema isn't enforced
- cause: [json_schema_is_enforced]
  says: is ignored
  explains:
    json_object_gives_json: is ignored
- cause: [n_gives_n_choices]
  blocks: n is ignored
- cause: [choices_are_sampled_apart]
  blocks: choices are copies
- cause: [sampling_varies]
  blocks: Samples don't vary
- cause: [logprobs_are_given]
  blocks: no (well-formed )?logprobs
- cause: [usage_fits_the_text, prompt_tokens_follow_the_prompt]
  says: Usage is zero|prompt_tokens
  blocks: usage is zero|tokens aren't counted|prompt_tokens (can't tell|does not follow)|a true prompt_tokens

# Other routes
- cause: [completion_is_well_formed]
  blocks: a completion is malformed
- cause: [embedding_is_well_formed]
  blocks: no sound vector
- cause: [previous_response_is_remembered]
  blocks: previous_response_id has no effect

# Infrastructure
- cause: [missing_key_is_refused]
  says: is served
  blocks: chat needs no key|no route needs the key
- cause: [concurrent_requests_are_served, concurrent_requests_succeed]
  blocks: concurrent requests fail
- cause: [stream_arrives_as_generated]
  blocks: all streams are held back

# Gateways
- cause: [valid_requests_pass_the_gateway]
  blocks: "finding: no reply came"
- cause: [calls_come_back]
  blocks: the calls don't come back
