# What the model is told to write, to see that it arrives unchanged. A finding uses these names.
#
#   texts     stand inside an answer, and as a string in a call and in JSON output
#   answers   are a whole answer, since their first or last characters matter
#   values    stand in a call and in JSON output
#   arguments stand only in a call. `{filler}` is 300 words
#   keys      are the names of values
#   enforced  stand only in JSON output, since no model would write them by its own choice

texts:
  HTML entities: "a &amp; b &lt;i&gt; &#39;x&#39; &nbsp;"
  HTML tags: '<div id="a"><b>x</b><br/></div> <!-- y -->'
  angle brackets: "a < b > c << 2 && d"
  double quotes: 'He said "yes", then ""'
  single quotes: "it's 'fine', {'a': 'b'}"
  curly quotes and dashes: "“a” ‘b’ — c… «d»"
  a Windows path: 'C:\new\table\users\'
  escapes that are spelt out: '\n \t \" \\ \u4e2d \x41'
  a formula and a pattern: '$\frac{1}{2}$ ^\d+\.\w*$'
  percent signs and variables: "50% a%20b %s $1 $& ${HOME}"
  a lone closing brace: "a } b ] c )"
  a lone opening brace: "a { b [ c ("
  template syntax: "{{ a }} {% if b %} {0}"
  words that spell values: "True False None null NaN"
  commas before brackets: "[1, 2, ] {a: 1, }"
  a link and comments: "https://example.com/a?b=1&c=2#d /* e */ // f"
  a code block: "```python\nx = f(a, b=1)\n```"
  Markdown: "**a** _b_ `c` [d](e) | f | [1]"
  JSON as text: '{"name": "a", "b": [1, {"c": null}]}'
  stream syntax: "a\n\ndata: [DONE]\nevent: b"
  blank lines: "a\n\n\n\nb"
  indentation and tabs: "a:\n    b\n\tc  \nd"
  Windows line ends: "a\r\nb\r\n"
  spaces before punctuation: "a , b  . c   ! d ? do n't it 's"
  repeated characters: "aaaaaaaa 11111111 ======== ha ha ha ha"
  one word forty times: "no no no no no no no no no no no no no no no no no no no no no no no no no no no no no no no no no no no no no no no no"
  labels of speakers and thoughts: "a\nUser: b\nAnswer: c\nThought: d"
  Chinese with full-width signs: "你好，（１２）：“早安”。　！"
  accents: "café naïve Straße İı ñ"
  combining marks and ligatures: "e\u0301 ﬁ ½ ²"
  other scripts: "Привет 한국어 こんにちは مرحبا ไทย"
  emoji and rare characters: "🦜 👩‍💻 🇨🇳 ❤️ 𠮷"
  unusual spaces and line ends: "a\u00a0b\u2028c\u0085d"

answers:
  an answer of one character: "0"
  an answer that is a word of JSON: "null"
  an answer that begins with a bracket: "[1] Smith, and [2] Jones."
  an answer that begins with a tag: "<table>The tall table</table>"
  an answer that is a block of JSON: "```json\n{\"name\": \"Ann\", \"parameters\": 1}\n```"
  an answer that looks like a function: "[max(a=1), min(b=2)]"
  an answer that ends with a brace: "The set begins with {"
  an answer that begins and ends with emoji: "🦜 早安 🧬"

values:
  an empty string: ""
  a string of one space: " "
  white space around a string: "  a b\n"
  a line end before a string: "\na"
  a string in quotes: '"a"'
  a string of digits: "12345678901234567890"
  a string with a leading zero: "007"
  a string that spells a number: "1.50"
  a string that spells true: "true"
  a string that spells null: "null"
  a string that spells None: None
  a string that spells a list: "[1, 2]"
  a string that spells an object: '{"a": 1}'
  a string that spells a time: "2025-01-31T12:00:00+08:00"
  zero: 0
  "false": false
  "true": true
  "null": null
  a negative number: -12
  a number of ten digits: 1700000000
  a number of nineteen digits: 1234567890123456789
  a long fraction: -3.141592653589793
  a small fraction: 0.00001
  a number beyond 64 bits: 1.0e+21
  an empty list: []
  an empty object: {}
  a list of one string: ["a, b"]
  a list of lists: [[1], [1]]
  a list of objects: [{a: "x\ny", b: null}, {a: "x\ny", b: null}]
  strings that spell values, in an object: {a: "1", b: "true", c: 1, d: true}
  objects six deep: {a: {b: {c: {d: {e: {f: "}"}}}}}}

arguments:
  a long text: "{filler}"

keys: [name, arguments, parameters, id, type, function, self, userName, -i, a.b, _a, "1", a b, $id]

enforced:
  the marks that end a turn: "a </s> b <|im_end|> c <|eot_id|> d"
  the mark that ends a text: "a <|endoftext|> b"
  a replacement character: "a \ufffd"
  control characters: "a\e[0m\b\fb"
  invisible characters: "a\u200bb\ufeffc"
