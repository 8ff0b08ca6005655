"""Search and readable names, and the language in which every route gives its names."""

from apiflask import APIBlueprint
from flask import Response, request

from lacuna.api.context import current_kb
from lacuna.profile.labels import NamesReply, NamesRequest
from lacuna.profile.languages import accepted_languages
from lacuna.profile.search import SearchReply, SearchRequest

_MAX_LANGUAGES = 20

blueprint = APIBlueprint("entities", __name__)


@blueprint.get("/search")
@blueprint.input(SearchRequest, location="query", arg_name="query")
@blueprint.output(SearchReply)
def search(query: SearchRequest) -> SearchReply:
    """Find entities by name, ignoring case and accents."""
    return current_kb().entities.search(**dict(query))


@blueprint.post("/names")
@blueprint.input(NamesRequest, arg_name="body")
@blueprint.output(NamesReply)
def name_terms(body: NamesRequest) -> NamesReply:
    """Give the readable name of each term."""
    return current_kb().entities.names(**dict(body))


@blueprint.before_app_request
def _accept_languages() -> None:
    tags = [tag for tag, quality in request.accept_languages if quality and tag != "*"]
    accepted_languages.set(tags[:_MAX_LANGUAGES])


@blueprint.after_app_request
def _vary_by_language(response: Response) -> Response:
    response.vary.add("Accept-Language")
    return response


@blueprint.teardown_app_request
def _forget_languages(error: BaseException | None) -> None:
    accepted_languages.set(())
