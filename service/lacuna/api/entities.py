"""Search, entities, classes and readable names, and the language in which every route gives its names."""

from apiflask import APIBlueprint
from flask import Response, request

from lacuna.api.context import current_kb
from lacuna.profile.classes import ClassesReply, ClassesRequest
from lacuna.profile.entity import EntityReply, EntityRequest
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


@blueprint.get("/entity")
@blueprint.input(EntityRequest, location="query", arg_name="query")
@blueprint.output(EntityReply)
def show_entity(query: EntityRequest) -> EntityReply:
    """Show an entity's name, classes and facts, grouped by predicate and direction."""
    return current_kb().entities.show(**dict(query))


@blueprint.get("/classes")
@blueprint.input(ClassesRequest, location="query", arg_name="query")
@blueprint.output(ClassesReply)
def list_classes(query: ClassesRequest) -> ClassesReply:
    """List the classes that have members, largest first."""
    return current_kb().entities.classes(**dict(query))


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
