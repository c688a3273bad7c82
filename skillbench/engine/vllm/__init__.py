"""The back end that runs requests on a vLLM server with the vllm-lens plugin."""
