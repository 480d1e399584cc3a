"""What the routes work with."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from app.waiting import Waiters
from store.database import Database
from worker.dispatch import Dispatcher
from worker.settings import Settings


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    dispatcher: Dispatcher
    waiters: Waiters


async def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


CurrentService = Annotated[Service, Depends(service_of)]
