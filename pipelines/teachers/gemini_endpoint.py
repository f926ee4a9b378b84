"""Gemini, through the Developer API or Vertex AI."""

import json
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
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class GeminiEndpoint:
    """Sends requests with the `google-genai` SDK."""

    def __init__(self, teacher: Teacher, key: str | None) -> None:
        self._model = teacher.model
        self._config = _config(teacher)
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

    async def send(self, request: Request, settings: dict[str, float]) -> Reply:
        parts = [types.Part(text=request.prompt)]
        if request.plot:
            parts.append(types.Part.from_bytes(data=request.plot.png, mime_type="image/png"))
        contents = [types.Content(role="user", parts=parts)]
        for role, text in zip(("model", "user"), request.follow_up or (), strict=False):
            contents.append(types.Content(role=role, parts=[types.Part(text=text)]))
        sampling = {name: value for name, value in settings.items() if name != "max_tokens"}
        config = types.GenerateContentConfig(**{"system_instruction": request.system} | sampling | self._config)
        try:
            response = await self._client.aio.models.generate_content(
                model=self._model, contents=contents, config=config
            )
            assert response.sdk_http_response is not None
            return _read(json.loads(response.sdk_http_response.body or ""))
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


def _config(teacher: Teacher) -> dict[str, Any]:
    config: dict[str, Any] = {
        **teacher.extra,
        "max_output_tokens": teacher.max_tokens,
        "automatic_function_calling": types.AutomaticFunctionCallingConfig(disable=True),
        "should_return_http_response": True,  # building the SDK's response objects takes longer than the request
    }
    if teacher.service_tier and not teacher.vertex:
        config["service_tier"] = teacher.service_tier
    try:
        types.GenerateContentConfig(**config)
    except ValueError as error:
        raise UserError(f"Teacher {teacher.name!r}: `extra` takes the fields of GenerateContentConfig.") from error
    return config


def _account(teacher: Teacher, key: str | None) -> dict[str, Any]:
    if teacher.vertex is None:
        return {"vertexai": False, "api_key": key or "none"}
    try:
        credentials, _ = google.auth.default(scopes=_SCOPES)
    except GoogleAuthError:
        raise Failure("key", "no Google credentials were found") from None
    return {"vertexai": True, "credentials": credentials, **teacher.vertex.model_dump()}


def _read(response: Any) -> Reply:
    read = written = None
    if usage := response.get("usageMetadata"):
        read = usage.get("promptTokenCount")
        counted = usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0)
        written = output_tokens(read, counted, usage.get("totalTokenCount"))
    if response.get("promptFeedback", {}).get("blockReason"):
        return Reply("", "blocked", read, 0)
    first = response["candidates"][0]
    parts = first.get("content", {}).get("parts", [])
    text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    return Reply(text, _ENDINGS.get(first.get("finishReason"), "blocked"), read, written)
