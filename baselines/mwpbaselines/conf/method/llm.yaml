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
    model: null  # a Hugging Face id, a folder, or the name that the server knows
    url: null  # of an OpenAI-compatible server; without one the model runs here
    prompt: cot  # `direct`, `cot` (chain of thought), `equation`, or a file
    # Solved training problems in the prompt, chosen by the seed. At 0 the dataset needs no training
    # part.
    shots: 0
    # Replies for each problem. The commonest answer or option is judged, and the earliest on a tie.
    samples: 1
    temperature: 0.7  # of the samples
    greedy_first: true  # take the first at a temperature of 0
    max_tokens: 512  # the longest reply; a reasoning model needs far more
    concurrency: 8  # a run's requests to a server at once
    retries: 6  # further tries for each request
    batch_size: 32  # for a local model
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
