"""The routes."""

import asyncio
import secrets
from collections.abc import Container
from importlib import resources
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from hf_tagger import __version__
from hf_tagger.errors import TaggerError
from hf_tagger.inference.pipeline import Pipeline
from hf_tagger.inference.serving.batcher import Batcher
from hf_tagger.inference.serving.schema import Failure, Found, Query

_BODY_SECONDS = 30
_PAGE = {"/": ("page.html", "text/html"), "/page.js": ("page.js", "text/javascript")}
_POLICY = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:"
_FAILURES = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    413: "The body is too large.",
    422: "The body is not a request, or the text cannot be tagged.",
    503: "The queue is full.",
}


def create_app(tagger: Pipeline, token: str | None, hosts: Container[str], max_body: int, max_queue: int) -> FastAPI:
    """With no token, a request must name one of `hosts`. The pages that show OpenAPI are off: they load from a CDN."""
    silent: Any = dict.fromkeys(("tracing", "metrics", "logs", "operation_spans", "auto_configure"), False)
    app = FastAPI(title="hf_tagger", version=__version__, docs_url=None, redoc_url=None, telemetry=silent)
    batcher = app.state.batcher = Batcher(tagger, max_queue)

    @app.exception_handler(HTTPException)
    async def failure(request: Request, error: HTTPException) -> Response:
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)

    @app.post(
        "/",
        summary="Tag a text, or each of a list",
        response_model=list[Found] | list[list[Found]],
        responses={code: {"model": Failure, "description": text} for code, text in _FAILURES.items()},
    )
    async def tag(request: Request) -> Response:
        # The body is read here, and not by FastAPI, so that the token is checked before it.
        _admit(request, token, hosts)
        query = await _read(request, max_body)
        try:
            return JSONResponse(query.reply(await batcher.tag(query.texts), tagger.settings.scheme))
        except asyncio.QueueFull:
            raise HTTPException(503, "The queue is full. Try again shortly.", {"Retry-After": "1"}) from None
        except TaggerError as error:
            raise HTTPException(422, str(error)) from None

    @app.get("/health", summary="Answers once the model is ready")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    async def page(request: Request) -> Response:
        file, kind = _PAGE[request.scope["route"].path]
        content = (resources.files(__package__) / file).read_bytes()
        return Response(content, media_type=kind, headers={"Content-Security-Policy": _POLICY})

    for path in _PAGE:
        app.add_api_route(path, page, include_in_schema=False)
    _describe_request(app.openapi(), token is not None)
    return app


def _admit(request: Request, token: str | None, hosts: Container[str]) -> None:
    if token is None:
        # Any web page could otherwise reach the server, by pointing a name of its own at this machine.
        host = request.headers.get("host", "localhost").lower()
        if (host if host.endswith("]") else host.rsplit(":", 1)[0]).strip("[]") not in hosts:
            raise HTTPException(403, "Without a token, the server answers only as localhost.")
        return
    kind, _, given = request.headers.get("authorization", "").partition(" ")
    if not (kind.lower() == "bearer" and secrets.compare_digest(given.encode("latin-1"), token.encode())):
        raise HTTPException(401, "Send the token as `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})


async def _read(request: Request, limit: int) -> Query:
    body, too_large = bytearray(), HTTPException(413, f"The body is over the limit of {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    try:
        async with asyncio.timeout(_BODY_SECONDS):  # A client that stalls would hold up a shutdown for ever.
            async for part in request.stream():
                body += part
                if len(body) > limit:
                    raise too_large
        return Query.model_validate_json(body)
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "The body did not arrive in time.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"][: 2 if problem["loc"][:1] == ("parameters",) else 1])) or "The body"
        message = f'{place}: {problem["msg"]}. A request is like {{"inputs": "Mira left Oslo."}}.'
        raise HTTPException(400 if problem["type"] == "json_invalid" else 422, message) from None


def _describe_request(document: dict[str, Any], needs_token: bool) -> None:
    schema = Query.model_json_schema(ref_template="#/components/schemas/{model}")
    document["components"]["schemas"] |= schema.pop("$defs")
    route = document["paths"]["/"]["post"]
    route["requestBody"] = {"required": True, "content": {"application/json": {"schema": schema}}}
    if needs_token:
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        route["security"] = [{"token": []}]
