"""Chat completions, as OpenAI, vLLM, llama.cpp and many others serve them."""

import base64
from typing import Any

import openai

from tsllm.pipelines.teachers.exchange import Ending, Reply, Request, output_tokens
from tsllm.pipelines.teachers.failures import http_failure, transport_failure
from tsllm.pipelines.teachers.options import Teacher

_ENDINGS: dict[str | None, Ending] = {
    "stop": "complete",
    "eos": "complete",
    "eos_token": "complete",
    None: "complete",
    "content_filter": "blocked",
}


class OpenAiEndpoint:
    """Sends requests with the `openai` SDK, over aiohttp, whose pool stays quick with many connections."""

    def __init__(self, teacher: Teacher, key: str | None) -> None:
        self._teacher = teacher
        self._client = openai.AsyncOpenAI(
            api_key=key or "none",  # or the SDK would look for one itself
            base_url=teacher.base_url,
            max_retries=0,
            timeout=openai.Timeout(teacher.timeout, connect=min(teacher.timeout, 10)),
            # Neither a proxy nor a redirect may take what is meant for this machine elsewhere.
            http_client=openai.DefaultAioHttpClient(trust_env=not teacher.is_local, follow_redirects=False),
        )

    async def send(self, request: Request, settings: dict[str, float]) -> Reply:
        content: Any = request.prompt
        if request.plot:
            image = {"url": "data:image/png;base64," + base64.b64encode(request.plot.png).decode()}
            content = [{"type": "text", "text": request.prompt}, {"type": "image_url", "image_url": image}]
        messages = [{"role": "system", "content": request.system}, {"role": "user", "content": content}]
        if request.follow_up:
            reply, response = request.follow_up
            messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": response}]
        # Servers that ignore the newer name would write without limit; those that want it refuse the older.
        limit = "max_tokens" if "max_tokens" in settings else "max_completion_tokens"
        body = {
            "model": self._teacher.model,
            "messages": messages,
            **settings,
            limit: self._teacher.max_tokens,
            **self._teacher.extra,
        }
        if self._teacher.service_tier:
            body["service_tier"] = self._teacher.service_tier
        try:
            # `chat.completions.create` sends the same, but spends longer on type annotations than on the request.
            return _read(await self._client.post("/chat/completions", body=body, cast_to=object))
        except openai.APIStatusError as error:
            message = error.body.get("message") if isinstance(error.body, dict) else None
            raise http_failure(error.status_code, message, error.response.text, error.response.headers) from None
        except openai.APIConnectionError as error:
            raise transport_failure(error.__cause__ or error) from None
        except (openai.APIError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise transport_failure(error) from None

    async def close(self) -> None:
        await self._client.close()


def _read(completion: Any) -> Reply:
    choice, usage = completion["choices"][0], completion.get("usage") or {}
    message = choice["message"]
    ending = "blocked" if message.get("refusal") else _ENDINGS.get(choice.get("finish_reason"), "truncated")
    read = usage.get("prompt_tokens")
    written = output_tokens(read, usage.get("completion_tokens"), usage.get("total_tokens"))
    return Reply(message.get("content") or "", ending, read, written)
