"""The method `llm`: a language model that is prompted, here or on a server."""
