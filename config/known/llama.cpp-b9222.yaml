# The smoke lane on llama.cpp b9222 with SmolLM2-135M-Instruct. .ci/run uses this list.
format: 1
known:
- check: invalid_messages_are_refused[no_role]
  cause: 'Invalid `messages` (no role): HTTP 500'
  reason: The server answers a request that it cannot parse with 500, not 400.
- check: json_object_gives_json
  cause: response_format json_object is ignored in a plain reply; response_format json_object is ignored in a stream
  reason: With this chat template, json_object sets no grammar. json_schema works.
- check: malformed_json_is_refused
  cause: 'Malformed JSON: HTTP 500'
  reason: The server answers a request that it cannot parse with 500, not 400.
- check: stream_opens_with_the_role
  cause: No opening delta gives the role
  reason: The role is left out when the first token is part of a UTF-8 character.
- check: tools_reach_the_model
  cause: Tools are dropped silently, and never reach the model
  reason: SmolLM2's chat template has no place for tools, and the server does not say so.
- check: wrong_types_are_no_server_error
  cause: 'An invalid `tools`: HTTP 500'
  reason: The server answers a request that it cannot parse with 500, not 400.
- check: odd_text_is_no_server_error[lone_surrogate]
  cause: 'Odd text (lone surrogate): HTTP 500'
  reason: The server's JSON parser refuses lone surrogates, with 500.
- check: text_like_a_stop_string_is_released
  cause: A stream swallows text that begins like a stop string
  reason: Text that is held back as a possible stop string is dropped when the cap is reached.
- check: image_reaches_the_model
  cause: 'A request with an image fails: HTTP 500'
  reason: Without a projector, the server refuses an image with 500, not 400.
