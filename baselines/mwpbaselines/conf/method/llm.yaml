title: LLM
version: 1
order: 90
standalone: true
supervision: none
solver: mwpbaselines.llm.solver:PromptedModel
requires: [method.model]
ignores: [model., train., decode.]
settings:
  method:
    model: null
    url: null
    prompt: cot
    shots: 0
    samples: 1
    temperature: 0.7
    greedy_first: true
    max_tokens: 512
    concurrency: 8
    retries: 6
    batch_size: 32
limits:
  method.url:
    pattern: 'None|https?://[^\s@?#]+'
    like: an address such as http://localhost:8000/v1, with no password or query
  method.shots: {min: 0, max: 256}
  method.samples: {min: 1, max: 1024}
  method.temperature: {min: 0, max: 10}
  method.max_tokens: {min: 1, max: 1_000_000}
  method.concurrency: {min: 1, max: 1024}
  method.retries: {min: 0, max: 100}
  method.batch_size: {min: 1, max: 4096}
not_in_id: [method.concurrency, method.retries, method.batch_size]
pins:
  method.model: mwpbaselines.llm.solver:pin_model
  method.prompt: mwpbaselines.llm.prompts:pin_prompt
