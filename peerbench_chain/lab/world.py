"""Builds what lies outside the chain in a simulation: models, items, tastes and each validator's means."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from peerbench_chain.agents.surroundings import Commons, Participant
from peerbench_chain.boards.charter import Stream
from peerbench_chain.boards.history import History
from peerbench_chain.evaluation.bundles import question_hash
from peerbench_chain.evaluation.comparisons import Comparer
from peerbench_chain.evaluation.endpoints import Endpoint
from peerbench_chain.evaluation.items import Item
from peerbench_chain.evaluation.receipts import ReceiptScope
from peerbench_chain.evaluation.store import MemoryStore
from peerbench_chain.lab import luck
from peerbench_chain.lab.models import Signing, StandIn
from peerbench_chain.lab.plan import Plan
from peerbench_chain.lab.schema import ModelTable
from peerbench_chain.lab.supply import Supply
from peerbench_chain.lab.tastes import RecordedVotes, SimulatedTaste, Voter
from peerbench_chain.protocol.errors import InputError
from peerbench_chain.protocol.messages import NOBODY, Call, Deployment
from peerbench_chain.protocol.units import to_fixed


class World:
    def __init__(self, plan: Plan, deployment: Deployment, history: History) -> None:
        self._plan, self._deployment, self._seed = plan, deployment, plan.tables.seed
        self._supply = Supply(plan)
        self._stand_ins: dict[str, StandIn] = {}
        self._votes = {name: RecordedVotes(own.materials) for name, own in plan.streams.items() if own.table.votes}
        self.store = MemoryStore()
        self.keys = {member.name: luck.key_of("validator", member.name) for member in plan.members}
        endpoints = {name: self._endpoint(name, table) for name, table in plan.models.items()}
        self.commons = Commons(deployment, history, self.store, endpoints)
        for stream in plan.streams.values():
            self._publish([item for item in stream.materials.items if item.id in stream.table.public])

    def validators(self) -> dict[str, Participant]:
        groups: dict[str, set[str]] = defaultdict(set)
        shared: dict[str, dict[str, Any]] = defaultdict(dict)
        for member in self._plan.members:
            groups[member.group].add(self.keys[member.name].address)
        allies = {group: frozenset(addresses) for group, addresses in groups.items()}
        return {
            member.name: self._validator(member.name, seat, allies[member.group], shared[member.group])
            for seat, member in enumerate(self._plan.members)
        }

    def listing(self, model: str, released_at: int) -> Call:
        table = self._plan.models[model]
        noise = to_fixed(table.noise if table.declared_noise is None else table.declared_noise)
        signer = luck.key_of("signer", model).address if table.signs else NOBODY
        return Call(
            "Charter",
            "list_model",
            (model, "simulated" if model in self._stand_ins else "", released_at, noise, signer),
        )

    def _validator(self, name: str, seat: int, allies: frozenset[str], shared: dict[str, Any]) -> Participant:
        def comparer(stream: Stream) -> Comparer:
            return Voter(self._votes[stream.name], seat) if stream.name in self._votes else SimulatedTaste()

        return Participant(
            self.commons,
            self.keys[name].address,
            luck.secret(self._seed, "validator", name),
            set_size=lambda round, stream: self._supply.set_size(name, round, stream.name),
            new_items=lambda round, stream, count: self._supply.new_items(name, round, stream.name, count),
            comparer=comparer,
            leak=self._leak,
            allies=allies,
            shared=shared,
        )

    def _endpoint(self, name: str, table: ModelTable) -> Endpoint:
        endpoint: Endpoint
        if table.base_url:
            from peerbench_chain.evaluation.chat import ChatEndpoint

            cache = Path(table.cache) if table.cache else None
            endpoint = ChatEndpoint(
                table.base_url,
                table.model or name,
                table.api_key_env,
                cache=cache,
                concurrency=table.concurrency,
            )
        else:
            answers = ((stream, own.materials.answers) for stream, own in self._plan.streams.items())
            recorded = {stream: by_model[name] for stream, by_model in answers if name in by_model}
            secret = luck.secret(self._seed, "model", name)
            endpoint = self._stand_ins[name] = StandIn(self._supply, secret, table.accuracy, recorded, table.noise)
        if not table.signs:
            return endpoint
        return Signing(endpoint, luck.key_of("signer", name), partial(ReceiptScope.of, self._deployment, name))

    def _leak(self, items: Sequence[Item], model: str, publicly: bool) -> None:
        if model not in self._stand_ins:
            raise InputError(f"Items can be leaked only to a simulated or recorded model, and {model} is neither.")
        self._stand_ins[model].memorise(items)
        if publicly:
            self._publish(items)

    def _publish(self, items: Sequence[Item]) -> None:
        self.commons.public.update((question_hash(item), item) for item in items)
