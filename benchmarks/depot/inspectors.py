"""Inspectors at their desks, asking for what a browser asks for, with a person's pauses."""

import random
import time
from collections import defaultdict
from threading import Event, Thread
from typing import Any

import numpy as np
import requests

from benchmarks.depot.running import Person

PAUSE = (2, 6)  # seconds spent on each page
TIMEOUT = 30


class Shift:
    def __init__(self, supervisor: Person, count: int) -> None:
        self.over = Event()
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.errors: list[str] = []
        self.desks = [Thread(target=self._work, args=(_hired(supervisor, n), n), daemon=True) for n in range(count)]

    def start(self) -> None:
        for desk in self.desks:
            desk.start()

    def report(self) -> None:
        self.over.set()
        for desk in self.desks:
            desk.join()
        answered = sum(map(len, self.seconds.values()))
        print(f"{len(self.desks)} inspectors: {answered} requests answered, {len(self.errors)} errors")
        for step, seconds in self.seconds.items():
            middle, high = 1000 * np.percentile(seconds, [50, 95])
            print(f"  {step}: {len(seconds)}, median {middle:.0f} ms, 95th percentile {high:.0f} ms")
        for error in self.errors:
            print(f"  error: {error}")

    def _work(self, person: Person, seed: int) -> None:
        rng = random.Random(seed)

        def timed(step: str, path: str, json: dict[str, Any] | None = None) -> requests.Response:
            started = time.perf_counter()
            answer = person.ask("POST" if json else "GET", path, json=json, timeout=TIMEOUT)
            if answer.is_redirect:
                raise requests.HTTPError(f"{path} sent the inspector to {answer.headers['Location']}")
            self.seconds[step].append(time.perf_counter() - started)
            return answer

        def judge_next() -> None:
            for alarm in timed("next alarm", "/api/v1/alarms/next/", {"count": 1}).json()["alarms"]:
                timed("alarm", f"/alarms/{alarm['id']}/")
                card = timed("card", f"/alarms/{alarm['id']}/card").json()
                timed("picture", card["source"]["picture"])
                time.sleep(rng.uniform(*PAUSE))
                verdict = rng.choice([{"decision": "confirmed"}, {"decision": "dismissed", "reason": "dirt"}])
                timed("verdict", f"/api/v1/alarms/{alarm['id']}/verdict/", verdict | {"revision": card["revision"]})

        while True:
            for step in (lambda: timed("home", "/"), lambda: timed("queue", "/triage/"), judge_next):
                if self.over.wait(rng.uniform(*PAUSE)):
                    return
                try:
                    step()
                except (requests.RequestException, KeyError) as error:
                    self.errors.append(repr(error))


def _hired(supervisor: Person, number: int) -> Person:
    user = supervisor.api("POST", "users/", json={"username": f"inspector-{number}", "role": "inspector"})
    return Person(supervisor.url, user["username"], supervisor.api("POST", f"users/{user['id']}/password/")["password"])
