"""Repeats redgreen's request with a service's own SDK, and prints what the SDK makes of the server's replies.

Standard input names the service, the server's base URL, the key, redgreen's request body and the replies to come.
"""

import json
import sys

import pydantic


def check_params(kind, body):
    """The SDKs' request types are TypedDicts, whose iterables pydantic validates only as they are read."""
    adapter = pydantic.TypeAdapter(kind)
    checked = adapter.validate_python(body)
    assert checked.keys() == body.keys(), body.keys() - checked.keys()
    assert plain(checked) == body, plain(checked)


def plain(value):
    if isinstance(value, dict):
        return {name: plain(inner) for name, inner in value.items()}
    return [plain(inner) for inner in value] if hasattr(value, "__iter__") and not isinstance(value, str) else value


def chat(sdk, client, params, body):
    check_params(params, body)

    def call(_reply):
        try:
            reply = client.chat.completions.create(**body)
        except sdk.APIStatusError as error:
            sdk.types.ErrorObject.model_validate(error.response.json()["error"])
            return type(error).__name__
        return f"{reply.choices[0].message.content} {reply.usage.prompt_tokens} {reply.usage.completion_tokens}"

    return call


def openai(options, body):
    import openai
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

    return chat(openai, openai.OpenAI(**options), CompletionCreateParamsNonStreaming, body)


def groq(options, body):
    import groq
    from groq.types.chat.completion_create_params import CompletionCreateParams

    client = groq.Groq(**{**options, "base_url": options["base_url"].removesuffix("/openai/v1")})
    return chat(groq, client, CompletionCreateParams, body)


def anthropic(options, body):
    import anthropic
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

    check_params(MessageCreateParamsNonStreaming, body)
    client = anthropic.Anthropic(**options, timeout=300)

    def call(_reply):
        try:
            reply = client.messages.create(**body)
        except anthropic.APIStatusError as error:
            anthropic.types.ErrorResponse.model_validate(error.response.json())
            return type(error).__name__
        text = "".join(block.text for block in reply.content if block.type == "text")
        return f"{text} {reply.usage.input_tokens + reply.usage.cache_read_input_tokens} {reply.usage.output_tokens}"

    return call


def gemini(options, body):
    from google import genai
    from google.genai import errors, types

    http = types.HttpOptions(base_url=options["base_url"], retry_options=types.HttpRetryOptions(attempts=1))
    client = genai.Client(api_key=options["api_key"], http_options=http)
    given = {**body["generationConfig"], **{name: body[name] for name in ("systemInstruction", "store", "tools")}}
    config = types.GenerateContentConfig.model_validate(given)
    contents = [types.Content.model_validate_json(json.dumps(content)) for content in body["contents"]]

    def call(expected):
        try:
            reply = client.models.generate_content(model="m", contents=contents, config=config)
        except errors.APIError as error:
            assert (error.code, error.status) == (expected["error"]["code"], expected["error"]["status"])
            return type(error).__name__
        # The client drops unknown fields, and the type refuses them.
        types.GenerateContentResponse.model_validate(expected)
        assert reply.candidates[0].finish_reason in list(types.FinishReason)
        usage = reply.usage_metadata
        return f"{reply.text} {usage.prompt_token_count} {usage.candidates_token_count + usage.thoughts_token_count}"

    return call


def ollama(options, body):
    import ollama

    client = ollama.Client(host=options["base_url"])
    assert body["options"].keys() <= ollama.Options.model_fields.keys()
    # The SDK lacks these two flags; the test against the real server shows that it honours them.
    known = {name: value for name, value in body.items() if name not in ("truncate", "shift")}

    def call(expected):
        try:
            reply = client.chat(**known)
        except ollama.ResponseError as error:
            assert error.error == expected["error"]
            return type(error).__name__
        return f"{reply.message.content} {reply.prompt_eval_count} {reply.eval_count}"

    return call


given = json.load(sys.stdin)
options = {"base_url": given["base"], "api_key": given["key"], "max_retries": 0, "_strict_response_validation": True}
adapters = {"openai": openai, "local": openai, "groq": groq, "anthropic": anthropic, "gemini": gemini, "ollama": ollama}
call = adapters[given["service"]](options, given["body"])
for reply in given["replies"]:
    print(call(reply))
