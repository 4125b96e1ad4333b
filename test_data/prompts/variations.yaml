# What generated requests are made of. A request takes one value, or none, from each dimension, and
# every two values meet in some request. A value's name is how a finding speaks of it.
#
#   opening, history   messages that come before the question
#   rounds             calls and their results. They also come before it, unless `ends_in_result`
#   question, form     its text, and how its content is given
#   tools, fields, headers
#   needs_tools        `save_note` is offered if no other value offers it
#   inert              it should not change the answer
#   essential          clients can't do without it, so a refusal fails. Other refusals warn
#   like               it is essential on a server that takes this earlier value
#   optional           a refusal of this alone is a stated limit
#   checked            by itself, it has a check of its own that it reaches the model
#   tool_name          what `save_note` is called instead
#   closing, no_tools  messages that come last; no tools are offered, whatever the history holds
#   alone              it is rare, so it is tried only by itself
#   swept              its reply is also cut short, by caps from one token to its whole length
#   times              its messages, rounds or tools come so often. `{}` in a tool's name counts them
#   {filler}           stands for 700 words
#   risky              it has crashed servers

form:
  content in one part: {form: one part, essential: true, checked: true}
  content in several parts: {form: several parts, essential: true, checked: true}

opening:
  a system message:
    opening: [{role: system, content: Be brief.}]
    checked: true
  a developer message:
    opening: [{role: developer, content: Be brief.}]
    optional: true
    checked: true
  two system messages:
    opening: [{role: system, content: Be brief.}, {role: system, content: 请用简短的话回答。}]
    optional: true
    checked: true
  a system message in two parts:
    opening: [{role: system, content: [{type: text, text: Be brief.}, {type: text, text: Be kind.}]}]
    like: a system message
  a system message in one part, with cache_control:
    opening: [{role: system, content: [{type: text, text: Be brief., cache_control: {type: ephemeral}}]}]
    optional: true
    alone: true
  a developer message in parts, after a system message:
    opening: [{role: system, content: Be brief.}, {role: developer, content: [{type: text, text: Be kind.}]}]
    optional: true
    checked: true
    alone: true
  a long system message: {opening: [{role: system, content: "{filler}"}], essential: true, alone: true}
  an empty system message:
    opening: [{role: system, content: ""}]
    like: a system message
  a greeting before the first user message:
    opening: [{role: system, content: Be brief.}, {role: assistant, content: "How can I help?"}]
    optional: true
  template syntax in the system message:
    opening: [{role: system, content: "Fill in {{ name }}, {0}, %s and $HOME. Keep C:\\new\\tab."}]
    essential: true

history:
  named speakers:
    history:
    - {role: user, name: ann_lee, content: Hello.}
    - {role: assistant, name: guide, content: "Hello, Ann."}
  an assistant message in parts:
    history:
    - {role: user, content: [{type: text, text: Hello.}]}
    - {role: assistant, content: [{type: text, text: Hello.}, {type: text, text: Go on.}]}
    essential: true
    alone: true
  an empty list of calls in the history:
    history: [{role: user, content: Hello.}, {role: assistant, content: Hello., tool_calls: [], annotations: []}]
    optional: true
    alone: true
  an earlier turn that is only a thought:
    history: [{role: user, content: Hello.}, {role: assistant, content: null, reasoning_content: A greeting.}]
    optional: true
    alone: true
  an earlier refusal:
    history: [{role: user, content: Hello.}, {role: assistant, content: [{type: refusal, refusal: I cannot.}]}]
    optional: true
    alone: true
  a think block and markup in earlier turns:
    history:
    - {role: user, content: "What is <think>, <tool_call>, <image> or <|endoftext|>?"}
    - {role: assistant, content: "<think>\nTags.\n</think>\n\nThey are tags."}
    essential: true
    alone: true
  earlier turns that are JSON:
    history: [{role: user, content: '[{"type": "text"}]'}, {role: assistant, content: '{"name": "Ann"}'}]
    essential: true
    alone: true
  an empty part, and a user message of white space:
    history:
    - {role: user, content: [{type: text, text: ""}, {type: text, text: Hello.}]}
    - {role: assistant, content: Hello.}
    - {role: user, content: " \n"}
    - {role: assistant, content: "Yes?"}
    optional: true
    alone: true
  sixty earlier messages:
    history: [{role: user, content: Go on.}, {role: assistant, content: Fine.}]
    times: 30
    essential: true
    alone: true
  two user messages in a row:
    history: [{role: user, content: I have a question.}]
    optional: true
    checked: true
  two assistant messages in a row:
    history:
    - {role: user, content: Hello.}
    - {role: assistant, content: Hello.}
    - {role: assistant, content: "How can I help?"}
    optional: true
  a system message in mid-conversation:
    history:
    - {role: user, content: Hello.}
    - {role: assistant, content: Hello.}
    - {role: system, content: The user is in a hurry.}
    optional: true
    checked: true
  an empty assistant message:
    history: [{role: user, content: Hello.}, {role: assistant, content: ""}]
    essential: true
  earlier thoughts and null fields:
    history:
    - {role: user, content: 你好}
    - role: assistant
      content: [{type: text, text: 你好！}, {type: text, text: 请讲。}]
      reasoning_content: The user greets me.
      refusal: null
      tool_calls: null
  the same turn several times:
    history: [{role: user, content: Go on.}, {role: assistant, content: Fine.}]
    times: 3
    essential: true

rounds:
  an earlier call with null content:
    rounds: [{content: null, calls: [{arguments: {text: milk}, result: Saved.}]}]
    essential: true
    checked: true
  text beside an earlier call:
    rounds: [{content: I will save that., calls: [{arguments: {text: 牛奶 🥛}, result: 已保存}]}]
    essential: true
  two results in reverse order:
    rounds:
    - content: ""
      reversed: true
      calls: [{arguments: {text: milk}, result: Saved milk.}, {arguments: {text: eggs}, result: Saved eggs.}]
    essential: true
  an empty tool result:
    rounds: [{calls: [{arguments: {text: milk}, result: ""}]}]
    essential: true
  an earlier call with no arguments, and a result in JSON:
    rounds: [{calls: [{name: ping, arguments: {}, result: '[{"up": true, "ms": null}]'}]}]
    essential: true
  nested arguments, and a result in parts:
    rounds:
    - reasoning_content: I should save it.
      calls:
      - id: call_Zx81-kQ_0000000000000000000000001
        arguments: {text: "a \"b\"\n", tags: [{name: home, rank: 1.5}], done: false, due: null}
        result: [{type: text, text: Saved.}, {type: text, text: One note in all.}]
  five tool rounds in a row:
    rounds: [&round {calls: [{arguments: {text: milk}, result: "42"}]}]
    times: 5
    essential: true
  earlier calls, and no tools on offer:
    rounds: [*round]
    no_tools: true
    essential: true
    alone: true
  a tool result with a name, and call ids that repeat:
    rounds:
    - &same {calls: [{id: "functions.save_note:0", arguments: {text: milk}, result: Saved., named: true}]}
    - *same
    alone: true
  an earlier call of a tool that is no longer offered:
    rounds: [{calls: [{name: old-search, arguments: {query: milk}, result: "Error: <b>404</b>\n{\"a\": "}]}]
    essential: true
    alone: true
  a long call id:
    rounds: [{calls: [{id: chatcmpl-tool-8f0e1c2d3b4a59687766554433, arguments: {text: milk}, result: Saved.}]}]
    essential: true
    alone: true
  an earlier call with an empty string for arguments:
    rounds: [{calls: [{name: ping, arguments: "", result: up}]}]
    alone: true
    optional: true
  four results of one turn:
    rounds: [{calls: [&call {arguments: {text: milk}, result: "null"}, *call, *call, *call]}]
    alone: true
    essential: true
  a result that is a JSON object, and a call with its stream index:
    rounds: [{calls: [{arguments: {text: milk}, result: '{"error": null, "content": "好"}', also: {index: 0}}]}]
    optional: true
    alone: true
  a call's text and its result, both in parts:
    rounds: [{content: [{type: text, text: Saving.}], calls: [{arguments: {text: milk}, result: [{type: text, text: Saved.}]}]}]
    essential: true
    alone: true
  text and a thought beside an earlier call:
    rounds: [{content: Saving., reasoning_content: I should save it., reasoning: I should save it., calls: [*call]}]
    optional: true
    alone: true
  earlier arguments of every type, named like keywords:
    rounds: [{calls: [{arguments: {text: "{{ a }}", items: [1, [2]], keys: {a: {}}, type: null, name: 1.5, get: true}, result: Saved.}]}]
    essential: true
    alone: true
  results that look like a schema, a message or a call:
    rounds:
    - calls:
      - {arguments: {text: milk}, result: '{"$ref": "#/$defs/A", "type": "object", "$defs": {"B": {"$id": "b"}}}'}
      - {arguments: {text: milk}, result: '[{"type": "image", "role": "user", "content": [{"text": 1}]}]'}
      - {arguments: {text: milk}, result: '{"name": "ping", "arguments": {}, "a": NaN, "a": 1e999}'}
    essential: true
    alone: true
  a result from a terminal:
    rounds: [{calls: [{arguments: {text: milk}, result: "\e[31mFAIL\e[0m 50%\r100%\b\f\ufffd C:\\u {% if %}\n\n"}]}]
    essential: true
    alone: true
  a long tool result: {rounds: [{calls: [{arguments: {text: milk}, result: "{filler}"}]}], essential: true, alone: true}

ending:
  an assistant message last:
    closing: [{role: assistant, content: The quick}]
    alone: true
    optional: true
  a user message straight after a tool result:
    ends_in_result: true
    closing: [{role: user, content: "Repeat exactly: Thanks."}]
    essential: true
    needs_tools: true
    alone: true
  a system message last: {closing: [{role: system, content: Be brief.}], optional: true, checked: true, alone: true}
  a system message straight after a tool result:
    ends_in_result: true
    closing: [{role: system, content: Be brief.}]
    needs_tools: true
    optional: true
    checked: true
    alone: true
  a tool result as the last message: {ends_in_result: true, needs_tools: true, essential: true, checked: true}

question:
  Chinese and emoji:
    question: "Repeat exactly: 你好，𠮷野家的🦜说：“早安”。"
    essential: true
    swept: true
  code and white space:
    question: "Repeat exactly: if a < b:\n    print(\"\\n\", {x: [1]})\n\n\tdata: [DONE] <b>&amp;</b>"
    essential: true
  plain words:
    question: "Repeat exactly: We go to the sea and sit on the sand in the sun."
    essential: true
    swept: true
    alone: true
  an answer that is JSON:
    question: 'Repeat exactly: {"name": "Ann", "age": 30}'
    essential: true
  a call:
    question: Call save_note.
    needs_tools: true
    essential: true
  text and then a call:
    question: First say "One moment, I will save your note now." Then call save_note.
    needs_tools: true
    swept: true
    essential: true
  several calls, the first with no arguments:
    question: Call ping, and call save_note, both at once.
    needs_tools: true
    essential: true
  the same tool twice:
    question: Call save_note and, at once, save_note again.
    needs_tools: true
    essential: true
  twelve calls at once:
    question: Call ping, ping, ping, ping, ping, ping, ping, ping, ping, ping, ping and save_note, all at once.
    needs_tools: true
    alone: true
  an answer with tools on offer:
    question: 'Repeat exactly: {x} [y] <z> and a function call.'
    needs_tools: true

name:
  a tool name with capitals, digits and hyphens: {tool_name: mcp__Notes-2__save-Note, needs_tools: true, essential: true}
  a tool name that begins with a digit: {tool_name: 1password_save, needs_tools: true, optional: true, alone: true}
  a tool name with dots: {tool_name: notes.v2.save, needs_tools: true, optional: true, alone: true}
  a tool name in Chinese: {tool_name: 保存, needs_tools: true, optional: true, alone: true}
  a tool name of 64 characters:
    tool_name: mcp__notes-server__save_one_of_the_notes_that_were_ever_written1
    needs_tools: true
    essential: true
    alone: true
  a tool name made of the words of call markup:
    tool_name: tool_call_function_name_arguments
    needs_tools: true
    essential: true
    alone: true
  a tool named like a built-in one: {tool_name: python, needs_tools: true, optional: true, alone: true}

tools:
  awkward strings as arguments:
    tools:
    - name: save_note
      strict: true
      parameters:
        additionalProperties: false
        properties:
          text: {type: string, description: The note., enum: ["  two words, \"quoted\" \\n\n\t窗 🪟 <b>{x}} [</b>\n"]}
          code: {type: string, enum: ["007"]}
          flag: {type: string, enum: ["true"]}
          json: {type: string, enum: ['{"a": [1]}']}
          word: {type: string, enum: ["null"]}
        required: [text, code, flag, json, word]
    essential: true
  numbers, lists and nulls as arguments:
    tools:
    - name: save_note
      parameters:
        properties:
          rank: {type: number, minimum: -1.5, maximum: -1.5}
          count: {type: integer, enum: [9007199254740991]}
          zero: {type: integer, enum: [0]}
          done: {type: boolean, enum: [false]}
          tags: {type: array, items: {type: string}, maxItems: 0}
          grid: {type: array, maxItems: 2, items: {type: array, maxItems: 2, items: {type: integer, enum: [1, 2]}}}
          due: {type: "null"}
        required: [rank, count, zero, done, tags, grid, due]
    essential: true
  a schema as pydantic writes it:
    tools:
    - name: save_note
      parameters:
        title: Note
        $defs:
          Tag:
            title: Tag
            type: object
            properties: {label: {type: string, enum: [home, work], description: Its place.}}
            required: [label]
        properties:
          tag: {$ref: "#/$defs/Tag"}
          tags: {type: array, items: {$ref: "#/$defs/Tag"}, maxItems: 2}
          rank: {anyOf: [{type: integer, enum: [3]}, {type: "null"}], default: null, title: Rank}
          day: {type: string, format: date, description: The day.}
          body: {type: string, enum: ["if a < b:\n    print(\"C:\\new\", '窗')"], title: Body}
        required: [tag, tags, rank, body]
    essential: true
  a strict schema as zod writes it:
    tools:
    - name: save_note
      strict: true
      parameters: &as-zod-writes-it
        $schema: "http://json-schema.org/draft-07/schema#"
        type: object
        properties:
          kind: {type: string, const: note}
          rank: {type: [integer, "null"], enum: [3, null]}
          place:
            type: object
            properties: {room: {type: string, enum: [hall], description: The room.}}
            required: [room]
            additionalProperties: false
        required: [kind, rank, place]
        additionalProperties: false
    essential: true
  parameters named like keywords:
    tools:
    - name: save_note
      parameters:
        properties:
          type: {type: string, enum: [memo], description: Its kind.}
          description: {type: string, enum: [short]}
          properties: {type: object, additionalProperties: true}
          due-date: {oneOf: [{type: string, enum: [today]}, {type: integer, enum: [0]}]}
          标题: {type: string, enum: [早安]}
        required: [type, description, properties, due-date, 标题]
  many tools with names alike:
    tools:
    - {name: save}
    - {name: save_note_v2}
    - {name: Save-Memo}
    - {name: mcp__notes-server__list_all_of_the_notes_that_were_ever_written1}
    - {name: save_note, parameters: {properties: {text: {type: string, enum: [milk]}}, required: [text]}}
    essential: true
  a schema with limits of every kind:
    tools:
    - name: save_note
      parameters:
        properties:
          note:
            type: object
            minProperties: 1
            properties:
              text: {type: string, minLength: 1, maxLength: 65536, enum: [milk], examples: [milk]}
              rank: {type: number, exclusiveMinimum: 0, maximum: 0.5, multipleOf: 0.5, default: 0.5}
              tags: {type: array, items: {type: string, enum: [a]}, minItems: 1, maxItems: 1, uniqueItems: true}
              when: {type: string, format: date-time}
            required: [text]
        required: [note]
    essential: true
    alone: true
  a schema with allOf, tuples, maps and untyped values:
    tools:
    - name: save_note
      strict: false
      parameters:
        definitions: {Word: {type: string, enum: [milk]}}
        properties:
          text: {allOf: [{$ref: "#/definitions/Word"}], description: The note.}
          pair: {type: array, prefixItems: [{const: 1}, {const: a}], minItems: 2, maxItems: 2}
          map: {type: object, additionalProperties: {type: integer}}
          kind: {enum: [memo]}
          any: {}
          free: true
        required: [text]
    essential: true
    alone: true
  a union of objects as an argument:
    tools:
    - name: save_note
      parameters:
        properties:
          note:
            oneOf:
            - {type: object, properties: {kind: {const: memo}, done: {const: true}}, required: [kind, done]}
            - {type: array, items: {type: integer}, maxItems: 1}
          flag: {type: [boolean, string], enum: [true]}
        required: [note, flag]
    essential: true
    alone: true
  a strict schema as OpenAI's SDK writes it:
    tools:
    - name: save_note
      strict: true
      parameters: &as-the-sdk-writes-it
        type: object
        $defs:
          Kind: {type: string, enum: [memo], title: Kind}
          Tag: {type: object, properties: {rank: {type: integer, enum: [3]}}, required: [rank], additionalProperties: false}
        properties:
          kind: {$ref: "#/$defs/Kind"}
          tag: {anyOf: [{$ref: "#/$defs/Tag"}, {type: "null"}]}
          tags: {anyOf: [{type: array, items: {$ref: "#/$defs/Tag"}, minItems: 1, maxItems: 1}, {type: "null"}]}
          code: {anyOf: [{type: string, enum: ["12"]}, {type: "null"}]}
          done: {type: [boolean, "null"], enum: [true]}
          description: {type: string, enum: [short]}
        required: [kind, tag, tags, code, done, description]
        additionalProperties: false
    like: a strict schema as zod writes it
    alone: true
  a schema with formats, defaults and keywords of its own:
    tools:
    - name: save_note
      parameters:
        $id: urn:note
        x-order: [link]
        properties:
          link: {type: string, format: uri, maxLength: 40, deprecated: false, default: ""}
          list: {type: array, maxItems: 1}
          size: {type: integer, format: int64, minimum: -9007199254740991, maximum: 9007199254740991, nullable: true}
          map: {type: object, propertyNames: {type: string}, additionalProperties: {}, default: {}}
        required: []
    essential: true
    alone: true
  a union at the top of a schema:
    tools:
    - name: save_note
      parameters:
        properties: {rank: {type: integer, enum: [3]}, text: {type: string, enum: [milk]}}
        anyOf: [{required: [rank]}, {required: [text]}]
    optional: true
    alone: true
  a tool with no `parameters`: {tools: [{name: save_note, parameters: null}], essential: true, alone: true}
  a schema with not, if and then:
    tools:
    - name: save_note
      parameters:
        properties:
          text: {anyOf: [{type: string, enum: [milk]}, {not: {}}]}
          rank: {type: integer, enum: [3], if: {minimum: 1}, then: {maximum: 5}}
    essential: true
    alone: true
  a tool whose strict is null: {tools: [{name: save_note, strict: null}], like: a strict schema as zod writes it, alone: true}
  a tool whose description is null: {tools: [{name: save_note, description: null}], optional: true, alone: true}
  a long description: {tools: [{name: save_note, description: "{filler}"}], optional: true, alone: true}
  forty tools: {tools: [{name: "look_up_{}"}], times: 40, essential: true, alone: true}
  a pattern in a schema:
    tools: [{name: save_note, parameters: {properties: {text: {type: string, pattern: '^\d{4}-\d{2}-\d{2}$', format: date}}, required: [text]}}]
    essential: true
    risky: true
  patterns with no anchors, or with groups:
    tools:
    - name: save_note
      parameters:
        properties:
          text: {type: string, pattern: '\S', enum: [milk]}
          code: {type: string, pattern: '^(?:[a-z_\-]+|\w{2,})\/?$', enum: [ab]}
        required: [text, code]
    like: a pattern in a schema
    risky: true
    alone: true
  a recursive schema:
    tools:
    - name: save_note
      parameters:
        $defs: {Node: {type: object, properties: {next: {anyOf: [{type: "null"}, {$ref: "#/$defs/Node"}]}}, required: [next]}}
        properties: {node: {$ref: "#/$defs/Node"}}
        required: [node]
    essential: true
    risky: true

choice:
  tool_choice auto, and parallel calls on:
    fields: {tool_choice: auto, parallel_tool_calls: true}
    needs_tools: true
    inert: true
    optional: true
  tool_choice none: {fields: {tool_choice: none}, needs_tools: true, optional: true}
  tool_choice required: {fields: {tool_choice: required}, needs_tools: true, optional: true}
  a named tool_choice:
    fields: {tool_choice: {type: function, function: {name: save_note}}}
    needs_tools: true
    optional: true
  parallel calls off: {fields: {parallel_tool_calls: false}, needs_tools: true, optional: true}
  a named tool_choice, and a question for another tool:
    question: Call ping.
    fields: {tool_choice: {type: function, function: {name: save_note}}}
    needs_tools: true
    like: a named tool_choice
    optional: true
    alone: true
  a named tool_choice for a tool with no parameters:
    fields: {tool_choice: {type: function, function: {name: ping}}}
    needs_tools: true
    like: a named tool_choice
    optional: true
    alone: true
  allowed tools:
    question: Call ping, and call save_note, both at once.
    fields:
      tool_choice:
        type: allowed_tools
        allowed_tools: {mode: auto, tools: [{type: function, function: {name: save_note}}]}
    needs_tools: true
    optional: true
    alone: true
  tool_choice none, and no tools: {fields: {tool_choice: none, tools: []}, no_tools: true, inert: true, optional: true, alone: true}
  an empty list of tools: {fields: {tools: []}, no_tools: true, inert: true, optional: true, alone: true}
  null for tools and tool_choice:
    fields: {tools: null, tool_choice: null, response_format: null, stop: null}
    no_tools: true
    inert: true
    optional: true
    alone: true

format:
  response_format json_object: {fields: {response_format: {type: json_object}}, optional: true}
  a response schema:
    fields:
      response_format:
        type: json_schema
        json_schema:
          name: note
          strict: true
          schema:
            type: object
            properties:
              标题: {type: string, enum: ["早安 \"🦜\"\n"]}
              tags: {type: array, minItems: 1, maxItems: 2, items: {anyOf: [{type: integer, enum: [1, 2]}, {type: "null"}]}}
            required: [标题, tags]
            additionalProperties: false
    optional: true
    swept: true
  a response schema with references and a description:
    fields:
      response_format:
        type: json_schema
        json_schema:
          name: Note-2
          description: A note.
          strict: true
          schema:
            type: object
            $defs: {Tag: {type: object, properties: {id: {type: integer, enum: [-3]}}, required: [id], additionalProperties: false}}
            properties:
              tags: {type: array, minItems: 2, maxItems: 2, items: {$ref: "#/$defs/Tag"}}
              text: {type: string, enum: ["```json </b> \\ é"]}
              rank: {type: [number, "null"], enum: [0.5, null]}
            required: [tags, text, rank]
            additionalProperties: false
    optional: true
    like: a response schema
    alone: true
  a response schema as OpenAI's SDK writes it:
    fields: {response_format: {type: json_schema, json_schema: {name: Note, strict: true, schema: *as-the-sdk-writes-it}}}
    optional: true
    like: a response schema
    alone: true
  a response schema as zod writes it:
    fields: {response_format: {type: json_schema, json_schema: {name: note, strict: true, schema: *as-zod-writes-it}}}
    optional: true
    like: a response schema
    alone: true
  response_format text: {fields: {response_format: {type: text}}, inert: true, optional: true, like: a response schema}
  a response schema with a union, and without strict:
    fields:
      response_format:
        type: json_schema
        json_schema:
          name: note
          schema:
            $schema: "http://json-schema.org/draft-07/schema#"
            title: Note
            type: object
            properties:
              type: {const: memo}
              rank: {type: integer, minimum: 3, maximum: 3}
              note: {anyOf: [{type: object, properties: {done: {type: boolean}}, required: [done], additionalProperties: false}, {type: "null"}]}
            required: [type, rank, note]
            additionalProperties: false
    optional: true
    like: a response schema
    alone: true
  json_object, and a question for a list:
    question: Give an array, a list of three colours.
    fields: {response_format: {type: json_object}}
    optional: true
    alone: true
  a response schema with maps, tuples, formats and optional fields:
    fields:
      response_format:
        type: json_schema
        json_schema:
          name: note
          strict: false
          schema:
            type: object
            properties:
              day: {type: string, format: date}
              pair: {type: array, prefixItems: [{const: 1}, {const: a}], minItems: 2, maxItems: 2}
              rank: {type: number, exclusiveMinimum: 0, maximum: 1}
              kind: {oneOf: [{const: memo}, {const: 0}]}
              map: {type: object, additionalProperties: {type: boolean}}
            required: [day, pair, rank, kind]
            additionalProperties: false
    optional: true
    alone: true
  a response schema with a pattern and a length:
    fields:
      response_format:
        type: json_schema
        json_schema:
          name: note
          schema: {type: object, properties: {text: {type: string, pattern: "^[^0-9]*$", maxLength: 3}}, required: [text]}
    optional: true
    risky: true
    alone: true
  a response schema with allOf, and properties beside a oneOf:
    fields:
      response_format:
        type: json_schema
        json_schema:
          name: note
          schema:
            type: object
            properties:
              rank: {allOf: [{type: integer}, {enum: [41]}]}
              note:
                type: object
                properties: {kind: {const: memo}}
                required: [kind]
                oneOf: [{type: object, properties: {done: {const: true}}, required: [done]}]
            required: [rank, note]
    optional: true
    alone: true
  a response schema that is a list:
    fields:
      response_format:
        type: json_schema
        json_schema: {name: notes, schema: {type: array, items: {enum: [milk]}, minItems: 1, maxItems: 2}}
    optional: true
    alone: true

stop:
  a stop string that never comes: {fields: {stop: "§§"}, inert: true, optional: true}
  four stop strings that begin like the answer:
    fields: {stop: ["quick§", "\n\n§", "\"§", "(.*§"]}
    inert: true
    optional: true
  stop strings listed in another order than they come: {fields: {stop: [hill., jumps]}, optional: true}
  a stop string in Chinese:
    question: "Repeat exactly: 你好，野家的鸟说早安。"
    fields: {stop: [的鸟]}
    optional: true
    alone: true
  a stop string with spaces around it:
    fields: {stop: [" over ", " fox§"]}
    optional: true
    swept: true
    alone: true
  a stop string that the answer begins with: {fields: {stop: [The]}, optional: true, alone: true}
  a stop string of signs that patterns use:
    question: "Repeat exactly: One (two) [three*] four."
    fields: {stop: ["[three*"]}
    optional: true
    alone: true
  an empty list of stop strings: {fields: {stop: []}, inert: true, optional: true, alone: true}

cap:
  max_completion_tokens: {fields: {max_completion_tokens: usual}, inert: true, optional: true}
  a cap of 9 tokens: {fields: {max_tokens: 9}, optional: true}

thinking:
  thinking on: {thinking: true, swept: true}

extras:
  user, metadata and store: {fields: {user: ann, metadata: {team: qa}, store: false}, inert: true, optional: true}
  logprobs: {fields: {logprobs: true, top_logprobs: 2}, inert: true, optional: true}
  logprobs with no alternatives: {fields: {logprobs: true}, inert: true, optional: true}
  neutral sampling values:
    fields: {seed: -1, top_p: 1, n: 1, frequency_penalty: 0, presence_penalty: 0.0, logit_bias: {}, logprobs: false}
    inert: true
    optional: true
  null for optional fields:
    fields: {seed: null, top_p: null, n: null, logprobs: null, top_logprobs: null, logit_bias: null, stream_options: null}
    inert: true
    optional: true
  two choices: {fields: {n: 2}, optional: true}
  top_logprobs 0:
    fields: {logprobs: true, top_logprobs: 0}
    like: logprobs
    inert: true
    optional: true
    alone: true
  twenty alternatives: {fields: {logprobs: true, top_logprobs: 20}, inert: true, optional: true, alone: true}
  a reasoning_effort: {fields: {reasoning_effort: medium}, thinking: true, optional: true, alone: true}
  a minimal reasoning_effort: {fields: {reasoning_effort: minimal}, thinking: true, optional: true, alone: true}
  two choices with logprobs: {fields: {n: 2, logprobs: true, top_logprobs: 1}, optional: true, alone: true}
  penalties:
    question: "Repeat exactly: red red red red red red red red red red red red"
    fields: {frequency_penalty: 2, presence_penalty: 1, max_tokens: 24}
    optional: true
    alone: true
  a tiny temperature: {fields: {temperature: 0.00001}, inert: true, optional: true, alone: true}
  a tiny top_p: {fields: {temperature: 1, top_p: 0.000001}, inert: true, optional: true, alone: true}
  a logit_bias: {fields: {logit_bias: {"1500": 100}, max_tokens: 4}, optional: true, alone: true}
  sampling fields of open servers:
    fields: {top_k: 20, min_p: 0, repetition_penalty: 1.0}
    inert: true
    optional: true
    alone: true
  newer optional fields:
    fields: {service_tier: auto, prompt_cache_key: ann, safety_identifier: ann, modalities: [text]}
    inert: true
    optional: true
    alone: true

headers:
  the headers of OpenAI's Python SDK:
    headers:
      Accept: application/json
      Accept-Encoding: gzip, deflate
      User-Agent: OpenAI/Python 3.3.1
      X-Stainless-Lang: python
      X-Stainless-Retry-Count: "0"
    inert: true
    essential: true
  a charset in Content-Type, and Accept for either mode:
    headers: {Content-Type: application/json; charset=utf-8, Accept: "text/event-stream, application/json"}
    inert: true
    essential: true
