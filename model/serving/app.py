"""The routes of the server, and who may call them."""

import hmac
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from tsllm.model.forecasters import ForecasterLike, load_forecaster
from tsllm.model.forecasters.prompted import Prompted
from tsllm.model.forecasts import Forecasts
from tsllm.model.serving.batching import BATCH_SIZE, Batcher, Overloaded
from tsllm.model.serving.chat import ChatRequest, ReplyStream, completion
from tsllm.model.serving.forecasting import ForecastRequest, run_forecasts
from tsllm.schemas.errors import UserError

MOST_BYTES = 4_000_000
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


def create_app(
    model: ForecasterLike,
    name: str,
    *,
    key: str | None = None,
    most_bytes: int = MOST_BYTES,
    hosts: Sequence[str] = LOOPBACK_NAMES,
) -> FastAPI:
    """An ASGI application that serves `model` under `name`. Any forecaster can be served, and a TsLLM also chats.

    With a `key`, every request has to bear it. Without one, only requests addressed to one of `hosts` are answered,
    so that a web page cannot reach the server by pointing its own domain at this machine.
    """
    app = FastAPI(title="tsllm", docs_url=None, redoc_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=most_bytes)
    if key:
        app.add_middleware(_RequireKey, key=key)
    else:
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=list(hosts), www_redirect=False)
    for kind in (UserError, Overloaded, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _explain)

    forecaster, thread = load_forecaster(model), ThreadPoolExecutor(1, "model")
    forecasts = Batcher(partial(run_forecasts, forecaster), thread)
    answer = getattr(forecaster.model, "answer", None) if isinstance(forecaster, Prompted) else None
    answers = Batcher(partial(answer, batch_size=BATCH_SIZE), thread) if answer else None
    card = {"id": name, "object": "model", "created": int(time.time()), "owned_by": "tsllm"}

    def require_served(asked: str | None) -> None:
        if asked not in (None, name):
            raise HTTPException(404, f"This server has the model {name!r}, not {asked!r}.")

    @app.get("/v1/models")
    async def list_models() -> dict[str, Any]:
        return {"object": "list", "data": [card]}

    @app.get("/v1/models/{asked:path}")
    async def get_model(asked: str) -> dict[str, Any]:
        require_served(asked)
        return card

    @app.post("/v1/chat/completions")
    async def chat(request: ChatRequest) -> Response:
        require_served(request.model)
        if answers is None:
            raise UserError(f"{name} only forecasts. Use /v1/forecast.")
        if not request.stream:
            return JSONResponse(completion(name, await answers.submit(request.question())))
        stream = ReplyStream()
        await stream.begun(pending := answers.submit(request.question(stream.on_text)))
        with_usage = bool(request.stream_options and request.stream_options.include_usage)
        return StreamingResponse(stream.events(name, pending, with_usage), media_type="text/event-stream")

    @app.post("/v1/forecast")
    async def forecast(request: ForecastRequest) -> Response:
        require_served(request.model)
        results = await forecasts.submit(await run_in_threadpool(request.job))
        return Response(await run_in_threadpool(_forecast_body, name, results), media_type="application/json")

    return app


def _forecast_body(name: str, results: Forecasts) -> bytes:
    return to_json({"model": name, "forecasts": results.to_polars().to_dicts()}, inf_nan_mode="null")


class _RequireKey:
    """Refuses a request before its body is read."""

    def __init__(self, app: ASGIApp, key: str) -> None:
        self._app, self._key = app, key.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.encode("latin-1"), self._key):
                refusal = _error(401, "Send this server's key as `Authorization: Bearer KEY`.")
                refusal.headers["WWW-Authenticate"] = "Bearer"
                return await refusal(scope, receive, send)
        return await self._app(scope, receive, send)


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, UserError):
        return _error(400, str(error))
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][1:])) or "the body"
        return _error(400, f"{place}: {first['msg'].removeprefix('Value error, ')}"[:500])
    if isinstance(error, HTTPException):
        return _error(error.status_code, error.detail)
    if isinstance(error, Overloaded):
        return _error(429, "Too many requests are waiting. Try again shortly.")
    return _error(500, "The server failed on this request. Its log has the cause.")


def _error(status: int, message: str) -> Response:
    """In the form that OpenAI's clients show."""
    kind = "server_error" if status >= 500 else "invalid_request_error"
    text = message.encode(errors="replace").decode()  # it may quote half of a surrogate pair
    return JSONResponse({"error": {"message": text, "type": kind, "param": None, "code": None}}, status)
