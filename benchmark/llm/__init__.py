"""The one way to a language model: LiteLLM, with time-outs, bounded retries and a budget."""
