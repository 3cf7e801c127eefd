# A pattern for each rule of opus-migrate that syntax alone can approximate. For timing only.
id: old-model-id
language: python
severity: warning
message: An older Opus ID
rule:
  kind: string_content
  regex: 'claude-(3-opus|opus-4|opus-5($|[^-]))'
---
id: thinking-disabled
language: python
severity: warning
message: Thinking is turned off
rule:
  any:
    - kind: keyword_argument
      all:
        - has: { field: name, regex: '^(thinking)$' }
        - has: { field: value, regex: 'disabled' }
    - kind: pair
      all:
        - has: { field: key, regex: '^.(thinking).$' }
        - has: { field: value, regex: 'disabled' }
---
id: thinking-budget
language: python
severity: warning
message: Thinking has a budget
rule:
  any:
    - kind: keyword_argument
      all:
        - has: { field: name, regex: '^(thinking)$' }
        - has: { field: value, regex: 'enabled|budget_tokens' }
    - kind: pair
      all:
        - has: { field: key, regex: '^.(thinking).$' }
        - has: { field: value, regex: 'enabled|budget_tokens' }
---
id: forced-tool-choice
language: python
severity: warning
message: A tool is forced
rule:
  any:
    - kind: keyword_argument
      all:
        - has: { field: name, regex: '^(tool_choice)$' }
        - has: { field: value, regex: '\b(any|tool|required)\b' }
    - kind: pair
      all:
        - has: { field: key, regex: '^.(tool_choice).$' }
        - has: { field: value, regex: '\b(any|tool|required)\b' }
---
id: legacy-computer-tool
language: python
severity: warning
message: An old computer tool
rule:
  kind: string_content
  regex: '^computer_202[45]'
---
id: history-rewrite
language: python
severity: warning
message: Earlier turns change
rule:
  any:
    - pattern: $LIST = $LIST[-$COUNT:]
    - pattern: $LIST.pop(0)
    - pattern: del $LIST[$$$]
constraints:
  LIST: { regex: 'messages|history' }
---
id: sampling-params
language: python
severity: warning
message: A sampling parameter
rule:
  any:
    - kind: keyword_argument
      all:
        - has: { field: name, regex: '^(temperature|top_p|top_k)$' }
        - has: { field: value, regex: '^[0-9.]+$' }
    - kind: pair
      all:
        - has: { field: key, regex: '^.(temperature|top_p|top_k).$' }
        - has: { field: value, regex: '^[0-9.]+$' }
---
id: prefill
language: python
severity: warning
message: The last turn is the assistant's
rule:
  kind: dictionary
  regex: '^\{\s*.role.:\s*.assistant.'
  nthChild: { position: 1, reverse: true }
  inside: { kind: list }
---
id: obsolete-api
language: python
severity: warning
message: An old tool version
rule:
  kind: string_content
  regex: '^(text_editor|bash)_20241022$'
---
id: small-max-tokens
language: python
severity: warning
message: The limit leaves no room for thinking
rule:
  any:
    - kind: keyword_argument
      all:
        - has: { field: name, regex: '^(max_tokens)$' }
        - has: { field: value, regex: '^([0-9]{1,3}|[1-3][0-9]{3})$' }
    - kind: pair
      all:
        - has: { field: key, regex: '^.(max_tokens).$' }
        - has: { field: value, regex: '^([0-9]{1,3}|[1-3][0-9]{3})$' }
---
id: first-block-text
language: python
severity: warning
message: A block is picked by position
rule:
  any:
    - pattern: $REPLY.content[0].text
    - pattern: $REPLY["content"][0]["text"]
---
id: stale-model-gate
language: python
severity: warning
message: A test of the model's name
rule:
  kind: comparison_operator
  has: { kind: string, regex: opus }
