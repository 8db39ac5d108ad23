# The services' own SDKs, which the adapters are held to, and two real servers with a tiny model.
command -v openssl >/dev/null || apt_install openssl || fail "the tests of TLS need openssl"
if [ -n "$FULL" ]; then
  venv_install model-sdks python3 openai==3.76.1 anthropic==2.25.0 groq==1.7.0 google-genai==3.12.0 ollama==0.6.5 \
    huggingface_hub==2.8.0
  conda_install ollama 'ollama=0.24.0=cpu*'
  conda_install llama.cpp 'llama.cpp=9222=cpu*'
  [ -f "$TOOLS/smollm2/.complete" ] || {
    # One at a time: for several, the client lists the repository, which not every mirror of the hub does.
    for file in config.json generation_config.json model.safetensors special_tokens_map.json tokenizer{,_config}.json; do
      "$TOOLS/model-sdks/bin/hf" download --quiet --local-dir "$TOOLS/smollm2" HuggingFaceTB/SmolLM2-135M-Instruct "$file"
    done
    touch "$TOOLS/smollm2/.complete"
  }
fi
