"""Gemini, through the Developer API or Vertex AI."""

from typing import Any

import aiohttp
import google.auth
from google import genai
from google.auth.exceptions import GoogleAuthError
from google.genai import errors, types

from tsllm.pipelines.teachers.exchange import Ending, Reply, Request, output_tokens
from tsllm.pipelines.teachers.failures import Failure, http_failure, transport_failure
from tsllm.pipelines.teachers.options import Teacher
from tsllm.schemas.errors import UserError

_ENDINGS: dict[str | None, Ending] = {
    "STOP": "complete",
    "MAX_TOKENS": "truncated",
    "CONTINUATION": "truncated",
    None: "truncated",
}
_SAMPLING = {"temperature", "top_k", "seed"}
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class GeminiEndpoint:
    """Sends requests with the `google-genai` SDK, which finds the address and signs them."""

    def __init__(self, teacher: Teacher, key: str | None) -> None:
        self._config = _fixed_config(teacher)
        account = _account(teacher, key)
        # Neither a proxy nor a redirect may take what is meant for this machine elsewhere.
        self._session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), trust_env=not teacher.is_local)
        tier = teacher.service_tier if teacher.vertex else None
        options = types.HttpOptions(
            base_url=teacher.base_url,
            headers={"X-Vertex-AI-LLM-Shared-Request-Type": tier} if tier else None,
            timeout=max(round(teacher.timeout * 1000), 1),
            retry_options=types.HttpRetryOptions(attempts=1),
            aiohttp_client=self._session,
            async_client_args={"allow_redirects": False},
        )
        self._client = genai.Client(**account, http_options=options)
        self._model = teacher.model

    async def send(self, request: Request, settings: dict[str, float]) -> Reply:
        parts = [types.Part(text=request.prompt)]
        if request.plot:
            parts.append(types.Part.from_bytes(data=request.plot.png, mime_type="image/png"))
        contents = [types.Content(role="user", parts=parts)]
        for role, text in zip(("model", "user"), request.follow_up or (), strict=False):
            contents.append(types.Content(role=role, parts=[types.Part(text=text)]))
        # What the teacher's own options set takes precedence.
        unset = _SAMPLING - self._config.model_fields_set
        sampling = {name: settings[name] for name in unset if name in settings}
        config = self._config.model_copy(update=sampling | {"system_instruction": request.system})
        try:
            return _read(
                await self._client.aio.models.generate_content(model=self._model, contents=contents, config=config)
            )
        except errors.APIError as error:
            headers = getattr(error.response, "headers", {})
            raise http_failure(error.code, error.message, str(error.details), headers) from None
        except GoogleAuthError as error:
            raise Failure("connection" if error.retryable else "key", str(error)) from None
        except Exception as error:  # the SDK lets its HTTP library's errors through
            raise transport_failure(error) from None

    async def close(self) -> None:
        await self._client.aio.aclose()
        await self._session.close()
        self._client.close()


def _fixed_config(teacher: Teacher) -> types.GenerateContentConfig:
    """Returns the options that all of a teacher's requests share."""
    options: dict[str, Any] = {**teacher.extra, "max_output_tokens": teacher.max_tokens}
    options["automatic_function_calling"] = {"disable": True}
    if teacher.service_tier and not teacher.vertex:
        options["service_tier"] = teacher.service_tier
    try:
        return types.GenerateContentConfig(**options)
    except ValueError as error:
        raise UserError(f"Teacher {teacher.name!r}: `extra` takes the fields of GenerateContentConfig.") from error


def _account(teacher: Teacher, key: str | None) -> dict[str, Any]:
    if teacher.vertex is None:
        return {"vertexai": False, "api_key": key or "none"}
    try:
        credentials, _ = google.auth.default(scopes=_SCOPES)
    except GoogleAuthError:
        raise Failure("key", "no Google credentials were found") from None
    return {"vertexai": True, "credentials": credentials, **teacher.vertex.model_dump()}


def _read(response: types.GenerateContentResponse) -> Reply:
    read = written = None
    if usage := response.usage_metadata:
        read = usage.prompt_token_count
        counted = (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
        written = output_tokens(read, counted, usage.total_token_count)
    if response.prompt_feedback and response.prompt_feedback.block_reason:
        return Reply("", "blocked", read, 0)
    if not response.candidates:
        raise ValueError("the response has no candidate")
    first = response.candidates[0]
    parts = first.content.parts if first.content else None
    text = "".join(part.text or "" for part in parts or () if not part.thought)
    reason = first.finish_reason.value if first.finish_reason else None
    return Reply(text, _ENDINGS.get(reason, "blocked"), read, written)
