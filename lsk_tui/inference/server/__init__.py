"""The engine for servers: vLLM, SGLang, llama-server, Ollama and whatever else speaks OpenAI's chat API."""
