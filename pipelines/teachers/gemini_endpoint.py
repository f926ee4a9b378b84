"""Gemini, through the Developer API or Vertex AI."""

import base64
import json
from typing import Any

import aiohttp
import google.auth
from google import genai
from google.auth.exceptions import GoogleAuthError
from google.genai import _transformers, errors, types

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
_SETTINGS = {"temperature": "temperature", "top_k": "topK", "seed": "seed"}
# The SDK's configuration holds these too, but a request has them beside its `generationConfig`.
_TOP_LEVEL = (
    "safetySettings",
    "tools",
    "toolConfig",
    "labels",
    "cachedContent",
    "serviceTier",
    "modelArmorConfig",
    "store",
)
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class GeminiEndpoint:
    """Sends requests with the `google-genai` SDK, which finds the address and signs them.

    `generate_content` spends more time on converting each request than a build spends on all else, so the options
    are converted once, and the body goes straight to the SDK's transport. A test compares the two.
    """

    def __init__(self, teacher: Teacher, key: str | None) -> None:
        self._body = _fixed_body(teacher)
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
        self._transport = self._client._api_client
        self._model = teacher.model

    async def send(self, request: Request, settings: dict[str, float]) -> Reply:
        parts: list[Any] = [{"text": request.prompt}]
        if request.plot:
            parts.append(
                {"inlineData": {"mimeType": "image/png", "data": base64.b64encode(request.plot.png).decode()}}
            )
        contents = [{"role": "user", "parts": parts}]
        for role, text in zip(("model", "user"), request.follow_up or (), strict=False):
            contents.append({"role": role, "parts": [{"text": text}]})
        sampling = {_SETTINGS[name]: value for name, value in settings.items() if name in _SETTINGS}
        body = self._body | {
            "contents": contents,
            "systemInstruction": {"role": "user", "parts": [{"text": request.system}]},
            "generationConfig": sampling | self._body["generationConfig"],
        }
        try:
            path = f"{_transformers.t_model(self._transport, self._model)}:generateContent"
            return _read(json.loads((await self._transport.async_request("post", path, body)).body or ""))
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


def _fixed_body(teacher: Teacher) -> dict[str, Any]:
    """What all of a teacher's requests share."""
    options = {**teacher.extra, "max_output_tokens": teacher.max_tokens}
    if teacher.service_tier and not teacher.vertex:
        options["service_tier"] = teacher.service_tier
    try:
        config = types.GenerateContentConfig(**options).model_dump(mode="json", by_alias=True, exclude_none=True)
    except ValueError as error:
        raise UserError(f"Teacher {teacher.name!r}: `extra` takes the fields of GenerateContentConfig.") from error
    return {name: config.pop(name) for name in _TOP_LEVEL if name in config} | {"generationConfig": config}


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
