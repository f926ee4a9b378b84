"""The Gemini Developer API."""

from typing import Any

from google import genai
from google.genai import errors, types

from tsllm.pipelines.teachers.exchange import Ending, Reply, Request
from tsllm.pipelines.teachers.failures import Failure, http_failure, transport_failure
from tsllm.pipelines.teachers.options import Teacher
from tsllm.schemas.errors import UserError

_ENDINGS: dict[types.FinishReason | None, Ending] = {
    types.FinishReason.STOP: "complete",
    types.FinishReason.MAX_TOKENS: "truncated",
    None: "truncated",
}


class GeminiEndpoint:
    def __init__(self, teacher: Teacher, key: str | None) -> None:
        self._teacher = teacher
        self._config: dict[str, Any] = {
            **teacher.extra,
            "max_output_tokens": teacher.max_tokens,
            "automatic_function_calling": types.AutomaticFunctionCallingConfig(disable=True),
        }
        try:
            types.GenerateContentConfig(**self._config)
        except ValueError as error:
            raise UserError(f"Teacher {teacher.name!r}: `extra` takes the fields of GenerateContentConfig.") from error
        options = types.HttpOptions(
            base_url=teacher.base_url,
            timeout=max(round(teacher.timeout * 1000), 1),
            retry_options=types.HttpRetryOptions(attempts=1),
            # Neither a proxy nor a redirect may take what is meant for this machine elsewhere.
            client_args={"trust_env": not teacher.is_local, "follow_redirects": False},
        )
        self._client = genai.Client(vertexai=False, api_key=key or "none", http_options=options)

    def send(self, request: Request, settings: dict[str, float]) -> Reply:
        parts = [types.Part(text=request.prompt)]
        if request.plot:
            parts.append(types.Part.from_bytes(data=request.plot.png, mime_type="image/png"))
        sampling = {name: value for name, value in settings.items() if name != "max_tokens"}
        config = types.GenerateContentConfig(**{"system_instruction": request.system} | sampling | self._config)
        contents = types.Content(role="user", parts=parts)
        try:
            response = self._client.models.generate_content(
                model=self._teacher.model, contents=contents, config=config
            )
        except errors.APIError as error:
            headers = getattr(error.response, "headers", {})
            raise http_failure(error.code, error.message, str(error.details), headers) from None
        except Exception as error:  # the SDK lets its HTTP library's and its parser's errors through
            raise transport_failure(error) from None
        return _read(response)

    def close(self) -> None:
        self._client.close()


def _read(response: types.GenerateContentResponse) -> Reply:
    usage = response.usage_metadata
    read = usage.prompt_token_count if usage else None
    written = (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0) if usage else None
    if not response.candidates:
        if response.prompt_feedback and response.prompt_feedback.block_reason:
            return Reply("", "blocked", read, 0)
        raise Failure("malformed", "a reply with no candidate")
    first = response.candidates[0]
    parts = (first.content.parts if first.content else None) or []
    text = "".join(part.text for part in parts if part.text and not part.thought)
    return Reply(text, _ENDINGS.get(first.finish_reason, "blocked"), read, written)
