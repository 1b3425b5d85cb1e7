"""The routes of the OpenAI-compatible API. docs/api.md describes each."""

import json
import time
import uuid
from typing import Any, Literal

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi_swagger import patch_fastapi
from pydantic import BaseModel
from starlette.responses import Response, StreamingResponse

from empbot.assessing.results import Assessment
from empbot.explaining.result import Explanation
from empbot.web.analyses import AssessRequest, EmotionsRequest, ExplainRequest
from empbot.web.completions import ChatRequest, Completion, completion, events
from empbot.web.line import Line, note_request
from empbot.web.models import Models
from empbot.web.moderations import ModerationRequest, moderation
from empbot.web.readout import shown_models, shown_reply
from empbot.web.refusals import Refusal, add_refusals, refusal
from empbot.web.scores import ScoreRequest, ScoreRow, ScoreRows, score_rows


class ServedModel(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int
    owned_by: str = "empbot"


class ServedModels(BaseModel):
    object: Literal["list"] = "list"
    data: list[ServedModel]


def _json(value: object) -> Response:
    # Escaped to ASCII, since an id with half of a surrogate pair has no UTF-8 form.
    return Response(json.dumps(value), media_type="application/json")


def _documented_app() -> FastAPI:
    app = FastAPI(
        title="EmpBot",
        version="1",
        # The guard checks the key. The scheme is named here so that the schema shows it.
        dependencies=[Depends(note_request), Depends(HTTPBearer(auto_error=False))],
        responses={"4XX": {"model": Refusal, "description": "The request is refused."}},
        generate_unique_id_function=lambda route: route.name,
        # FastAPI's own pages would load from another host.
        docs_url=None,
        redoc_url=None,
        swagger_ui_oauth2_redirect_url=None,
    )
    settings: dict[str, Any] = {"tryItOutEnabled": True, "validatorUrl": None}
    patch_fastapi(app, title="EmpBot API", swagger_ui_parameters=settings)
    add_refusals(app)
    return app


def _version_1(models: Models, chats: Line) -> FastAPI:
    """An application of its own, so that no path under it falls through to the page."""
    app, scores = _documented_app(), Line()
    started = int(time.time())

    @app.post("/chat/completions", response_model=Completion)
    async def complete_chat(request: ChatRequest) -> Response:
        """Replies to the user's last message, with the safety layer applied."""
        turns, chosen = request.turns(), models.answering_as(request.model)
        whole = await chats.run(lambda: completion(chosen, turns, request.seeds()))
        if request.stream:
            chunks = events(whole, request.stream_options)
            return StreamingResponse(chunks, media_type="text/event-stream")
        return _json(whole.model_dump())

    @app.post("/score", response_model=ScoreRow | ScoreRows)
    async def score(request: ScoreRequest) -> Response:
        """Scores the empathy of one reply, or of each of `items`."""
        exchanges = request.exchanges()
        rows = await scores.run(lambda: score_rows(models.critic, exchanges))
        return _json({"results": rows} if request.items else rows[0])

    @app.post("/assess", response_model=Assessment)
    async def assess(request: AssessRequest) -> Response:
        """Reports on a conversation: its risks, the helper's skills, and each turn's moves."""
        return _json(await scores.run(lambda: request.answer(models)))

    @app.post("/emotions")
    async def name_emotions(request: EmotionsRequest) -> Response:
        """Names the emotions that a text shows, or each text in a list."""
        return _json(await scores.run(lambda: request.answer(models)))

    @app.post("/explain", response_model=Explanation)
    async def explain(request: ExplainRequest) -> Response:
        """Weighs the words that give a text its emotion, or a reply its empathy score."""
        return _json(await scores.run(lambda: request.answer(models)))

    @app.post("/moderations")
    async def moderate(request: ModerationRequest) -> Response:
        """Screens strings one by one, or messages as a conversation, for a crisis."""
        conversations = request.conversations()
        risks = await scores.run(lambda: [*map(models.bot.screener.screen, conversations)])
        results = [*map(moderation, risks)]
        return _json({"id": f"modr-{uuid.uuid4().hex}", "model": "safety", "results": results})

    @app.get("/models")
    async def list_models() -> ServedModels:
        return ServedModels(data=[ServedModel(id=n, created=started) for n in models.served()])

    @app.get("/models/{model}", response_model=ServedModel)
    async def get_model(model: str) -> Response:
        if model not in (served := models.served()):
            names = ", ".join(map(ascii, served))
            return refusal(404, f"the models here are {names}", code="model_not_found")
        return _json(ServedModel(id=model, created=started).model_dump())

    return app


def api(models: Models) -> FastAPI:
    app, chats = FastAPI(openapi_url=None, dependencies=[Depends(note_request)]), Line()
    add_refusals(app)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.post("/page/reply")
    async def reply_on_the_page(request: ChatRequest) -> Response:
        turns, chosen = request.turns(), models.answering_as(request.model)
        return _json(await chats.run(lambda: shown_reply(chosen, turns)))

    @app.get("/page/models")
    async def models_on_the_page() -> Response:
        return _json(shown_models(models))

    @app.api_route("/v1", methods=["GET", "POST"], include_in_schema=False)
    async def base_url() -> Response:
        return refusal(404, "this is the API's base URL; /v1/docs lists its routes")

    app.mount("/v1", _version_1(models, chats))
    return app
