title: LLM
version: 1
order: 90
standalone: true
supervision: none
solver: mwpbaselines.llm.solver:PromptedModel
declares: [mwpbaselines.settings.llm:LlmSettings]
ignores: [model., train., decode.]
