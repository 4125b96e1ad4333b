# Valid fields of Responses and Messages requests, which are sent as they are written here.
# In each group the first form is the usual one. If it is accepted, the others must be too.

parts:
- &hello {role: user, content: Hello.}
- &answer {type: message, role: assistant, content: Hello.}
- &go_on {role: user, content: Go on.}
- &developer {role: developer, content: Be brief.}
- &call {type: function_call, call_id: call00001, name: ping, arguments: "{}"}
- &output {type: function_call_output, call_id: call00001, output: up}
- &functions [{type: function, name: ping, description: Ping., parameters: &none {type: object, properties: {}}, strict: false}]
- &text {type: text, text: Hello.}
- &thought {type: thinking, thinking: A greeting., signature: c2lnbmVk}
- &use {type: tool_use, id: call00001, name: ping, input: {}}
- &called {role: assistant, content: [*use]}
- &result {role: user, content: [{type: tool_result, tool_use_id: call00001, content: up}]}
- &tools [{name: ping, description: Ping., input_schema: *none}]

responses:
- An earlier reply: {input: [*hello, *answer, *go_on]}
  An earlier reply with no `type`: {input: [*hello, {role: assistant, content: Hello.}, *go_on]}
- A reasoning item:
    input: [*hello, {type: reasoning, id: rs_1, summary: [], content: [{type: reasoning_text, text: A greeting.}]}, *answer, *go_on]
  A reasoning item with only a summary:
    input: [*hello, {type: reasoning, id: rs_1, summary: [{type: summary_text, text: A greeting.}]}, *answer, *go_on]
  A reasoning item with no text:
    input: [*hello, {type: reasoning, id: rs_1, summary: []}, *answer, *go_on]
- A developer message: {input: [*developer, *hello]}
  A developer message beside `instructions`: {instructions: Be kind., input: [*developer, *hello]}
- A call and its output: {tools: *functions, input: [*hello, *call, *output]}
  Text after a call: {tools: *functions, input: [*hello, *call, *answer, *output]}
  A call and an output with `id` and `status`:
    tools: *functions
    input: [*hello, {<<: *call, id: fc_1, status: completed}, {<<: *output, id: fco_1, status: completed}]
  An output that is an empty list: {tools: *functions, input: [*hello, *call, {<<: *output, output: []}]}

messages:
- A thinking block: {messages: [*hello, {role: assistant, content: [*thought, *text]}, *go_on]}
  A redacted_thinking block:
    messages: [*hello, {role: assistant, content: [{type: redacted_thinking, data: c2VhbGVk}, *text]}, *go_on]
  A thinking block with only a signature:
    messages: [*hello, {role: assistant, content: [{<<: *thought, thinking: ""}, *text]}, *go_on]
- A tool_use and its result: {tools: *tools, messages: [*hello, *called, *result]}
  Text after a tool_use: {tools: *tools, messages: [*hello, {role: assistant, content: [*use, *text]}, *result]}
  A tool_result with no content:
    tools: *tools
    messages: [*hello, *called, {role: user, content: [{type: tool_result, tool_use_id: call00001}]}]
  A tool_result with an empty list:
    tools: *tools
    messages: [*hello, *called, {role: user, content: [{type: tool_result, tool_use_id: call00001, content: []}]}]
  A tool with the type `custom`:
    tools: [{type: custom, name: ping, description: Ping., input_schema: *none}]
    messages: [*hello]
- A text block: {messages: [{role: user, content: [*text]}]}
  A text block with null `citations`:
    messages: [*hello, {role: assistant, content: [{<<: *text, citations: null}]}, *go_on]
