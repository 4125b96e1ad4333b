"""The words of the APIs themselves. Any other string in a request may be private."""

SCHEMA_BASICS = frozenset(
    """type properties required description title enum items additionalProperties default""".split()  # noqa: SIM905
)
SCHEMA_KEYWORDS = SCHEMA_BASICS | frozenset(
    """$schema $id $ref $defs definitions anyOf oneOf allOf not if then else const examples format
    pattern nullable minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength
    maxLength minItems maxItems uniqueItems prefixItems contains minProperties maxProperties
    patternProperties propertyNames dependentRequired unevaluatedProperties""".split()  # noqa: SIM905
)
PUBLIC = SCHEMA_KEYWORDS | frozenset(
    """object array string integer number boolean null date time date-time email uri uuid role
    system developer user assistant tool function content name text refusal reasoning
    reasoning_content reasoning_details thinking redacted_thinking signature prefix partial
    tool_calls tool_call_id function_call id index arguments parameters strict custom
    annotations image_url url detail input_audio audio data wav mp3 file file_id file_data
    filename video_url cache_control ephemeral ttl auto none required any allowed_tools mode
    tools json_object json_schema schema include_usage include_obfuscation
    continuous_usage_stats enable_thinking enabled disabled adaptive budget_tokens effort
    summary minimal low medium high xhigh max default flex priority concise detailed verbosity
    message input input_text input_image input_file output output_text summary_text
    function_call_output call_id status completed encrypted_content reasoning.encrypted_content
    tool_use tool_use_id tool_result is_error input_schema image document source base64
    media_type image/png image/jpeg image/gif image/webp reasoning_text namespace grammar syntax
    definition lark regex display omitted summarized defer_loading edits phase application/pdf
    disable_parallel_tool_use user_id""".split()  # noqa: SIM905
)
