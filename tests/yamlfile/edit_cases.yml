# Each case: the text before, and the text after an edit to the data that `after` holds.
# `reversible` cases also give `before` back when edited to its data.

reversible:
  one value among comments:
    before: "# ask first\nmodel:\n  default: m1  # cheap\n\n# fallback_model:\n#   model: m0\n"
    after: "# ask first\nmodel:\n  default: m2  # cheap\n\n# fallback_model:\n#   model: m0\n"
  quotes and spacing stay:
    before: "a:   'x'\nb: \"y\"   # note\n"
    after: "a:   'it''s'\nb: \"z\"   # note\n"
  a missing parent:
    before: "a: 1\n\n# the end\n"
    after: "a: 1\nb:\n  c:\n    - d: 1\n      e: []\n\n# the end\n"
  a null parent:
    before: "a:  # none yet\nb: 1\n"
    after: "a:  # none yet\n  c: 1\nb: 1\n"
  a scalar parent:
    before: "model: m1  # cheap\nb: 1\n"
    after: "model:  # cheap\n  default: m1\nb: 1\n"
  an empty parent:
    before: "peers: {}  # none\nlist: []\n"
    after: "peers:  # none\n  a: 1\nlist:\n  - x\n"
  an empty file:
    before: ""
    after: "a: 1\n"
  comments only:
    before: "# nothing yet"
    after: "# nothing yet\na: 1"
  document markers:
    before: "%YAML 1.1\n---\n# nothing\n...\n"
    after: "%YAML 1.1\n---\n# nothing\na: 1\n...\n"
  BOM, CRLF, wide indents and no final newline:
    before: "\uFEFFa:\r\n    b: 1"
    after: "\uFEFFa:\r\n    b: 1\r\n    c:\r\n        d: 2"
  astral characters before the edit:
    before: "a: {é😀: 😀, b: 1}  # 😀\nc: 1\n"
    after: "a: {é😀: 😀, b: 2}  # 😀\nc: 2\n"
  a new key goes under the comments of the one before:
    before: "a:\n  b: 1\n  # c: 2\n# about the end\n"
    after: "a:\n  b: 1\n  # c: 2\nd: 3\n# about the end\n"
  indentless lists:
    before: "a:\n- x  # first\n- z\n"
    after: "a:\n- w\n- x  # first\n- y1\n- z\nb:\n- 1\n"
  a key in an item of a list:
    before: "a:\n  - name: x\n  - name: z\n"
    after: "a:\n  - name: x\n    port: 1\n  - name: z\n"
  flow style on one line:
    before: "a: { b: 1 }\nc: [x, z]\n"
    after: "a: { b: 1, d: [\"p,q\"] }\nc: [w, x, z, 1]\n"
  flow style over lines:
    before: "a: [\n  x,  # first\n  z  # last\n]\n"
    after: "a: [\n  x,  # first\n  z,  # last\n  w\n]\n"
  a block scalar stays one:
    before: "a: |  # prompt\n    one\n    # two\n\nb: 1\n"
    after: "a: |-  # prompt\n    one\n\n    three\n\nb: 1\n"
  a key after a block scalar that keeps its blank lines:
    before: "a: |+\n  one\n\n"
    after: "a: |+\n  one\n\nb: 1\n"
  integer keys are not strings:
    before: "ids:\n  1: a\n"
    after: "ids:\n  1: b\n  \"1\": c\n  2: d\n"
  the last of duplicate keys changes:
    before: "a: 1\nb: 2\na: 3\n"
    after: "a: 1\nb: 2\na: 4\n"
  an anchor and its aliases change together:
    before: "a: &x 1\nb: *x\n"
    after: "a: &x 2\nb: *x\n"
  strings that would be retyped:
    before: "a: x\nb: x\nc: x\nd: x\n"
    after: "a: x\nb: x\nc: x\nd: x\ne:\n  - \"off\"\n  - \"1:30\"\n  - \"007\"\n  - \"1e3\"\n  - \"0o7\"\n  - \"n\"\n  - \"\"\n  - 10.0.0.1\n"

one_way:
  comments beside and under a removed key:
    before: "a:  # beside\n  # under\n  b: '# text'  # inner\n\n  c: 2\nd: 3\n"
    after: "# beside\n  # under\n  # inner\n\nd: 3\n"
  the last key of a mapping:
    before: "a:\n  b: 1  # why\nc: 2\n"
    after: "a: {}\n  # why\nc: 2\n"
  the last key before an end marker:
    before: "a: 1\n...\n"
    after: "{}\n...\n"
  a key after an empty value in flow style:
    before: "a: {b: }\n"
    after: "a: {b: , c: 1 }\n"
  the first key of an item:
    before: "a:\n- b: 1\n  c: 2\n"
    after: "a:\n- c: 2\n"
  every duplicate is removed:
    before: "a: 1\nb: 2\na: 3\n"
    after: "b: 2\n"
  an alias changes alone:
    before: "a: &x {k: 1}\nb: *x  # same\n"
    after: "a: &x {k: 1}\nb:  # same\n  k: 2\n"
  an anchor changes alone:
    before: "a: &x 1\nb: *x\n"
    after: "a: &x 2\nb: 1\n"
  an anchor is removed:
    before: "a: &x 1\nb: [*x]\n"
    after: "b: [1]\n"
  a merged key is overridden:
    before: "a: &x\n  k: 1\nb:\n  <<: *x\n"
    after: "a: &x\n  k: 1\nb:\n  <<: *x\n  k: 2\n"
  the source of a merge changes alone:
    before: "a: &x\n  k: 1\nb:\n  <<: *x\n"
    after: "a: &x\n  k: 2\nb:\n  <<: *x\n  k: 1\n"
  a merged key is removed:
    before: "a: &x {k: 1, j: 2}\nb:\n  <<: *x\n  i: 3\n"
    after: "a: &x {k: 1, j: 2}\nb:\n  i: 3\n  j: 2\n"
  a tag goes with its value:
    before: "a: !!str 1\n"
    after: "a: 2\n"
  a comment is kept out of a block scalar:
    before: "a: |\n  text\nb:\n  # under\n  c: 1\n"
    after: "a: |\n  text\n# under\n"
  a block scalar that ended the file gains no newline:
    before: "a: |\n  text"
    after: "a: |-\n  text\nb: 1"
  a block scalar that comes to end the file keeps its newline:
    before: "a: |\n  text\nb: 1"
    after: "a: |\n  text\n"
