"""Takes a request for a direct route straight to its handler, past FastAPI's routers and exit stacks."""

from collections.abc import Iterable, Mapping
from typing import Any

from fastapi import APIRouter, Request
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from api.routing import GuardedRoute


class Shortcut:
    def __init__(self, app: ASGIApp, routers: Iterable[APIRouter], handlers: Mapping[Any, Any]) -> None:
        self.app = app
        self._routes = [
            (route, ExceptionMiddleware(_as_app(route), handlers))
            for router in routers
            for route in router.routes
            if isinstance(route, GuardedRoute) and route.direct
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST":
            for route, answer in self._routes:
                if match := route.path_regex.match(scope["path"]):
                    scope["route"], scope["path_params"] = route, match.groupdict()
                    await answer(scope, receive, send)
                    return
        await self.app(scope, receive, send)


def _as_app(route: GuardedRoute) -> ASGIApp:
    handle = route.get_route_handler()

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        response = await handle(Request(scope, receive))
        await response(scope, receive, send)

    return app
