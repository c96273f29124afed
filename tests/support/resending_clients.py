"""Seeded chat clients that resend their transcript, and what their users really said."""

import random
from datetime import UTC, datetime, timedelta
from itertools import count

HABITS = ["regenerate", "edit", "edit in place", "retry"] + ["say"] * 4


class Client:
    """`calls()` yields the messages and time of each `add`. `said` is each user turn, once.

    Its user often repeats words and its assistant mostly does. It avoids only what no reader of
    the calls could tell apart, such as an edit to the words that stood there before.
    """

    def __init__(self, seed, steps=14):
        self._random = choose = random.Random(seed)
        self._steps, self._numbers = steps, count()
        self._window = choose.choice([None, None, 5, 6, 9])
        self._pins_first = choose.random() < 0.3
        self._prompt = choose.choice([None, "Be brief.", "It is {}."])
        self._stamps = choose.random() < 0.25
        self._sends_before_reply = choose.random() < 0.3
        self._now = datetime(2024, 1, 1, tzinfo=UTC)
        self._chat = []
        self.said = []

    def calls(self):
        for step in range(self._steps):
            self._now += timedelta(minutes=self._random.choice([1, 7, 1440, 40_000]))
            habit = self._random.choice(HABITS) if step > 1 else "say"
            asked = [i for i, turn in enumerate(self._chat) if turn["role"] == "user"]
            shown = asked[1:] if self._window is None else asked[1:][-1:]
            if habit in ("say", "edit"):
                if habit == "edit":
                    self._chat = self._chat[: self._random.choice(shown)]
                self._chat = [*self._chat, self._user(repeats=habit == "say")]
                if self._sends_before_reply:
                    yield self._call()
                self._chat = [*self._chat, self._reply()]
            elif habit == "regenerate":
                self._chat = [*self._chat[:-1], self._reply(repeats=False)]
            elif habit == "edit in place":
                self._chat = list(self._chat)
                self._chat[self._random.choice(shown)] = self._user(repeats=False)
            yield self._call()

    def _user(self, *, repeats):
        recent = {turn["content"] for turn in self._chat[-4:]}
        text = self._random.choice(["Yes.", "Go on.", "I took my insulin."])
        if not repeats or text in recent or self._random.random() < 0.6:
            text = f"Question {next(self._numbers)}?"
        self.said.append((text, self._now))
        return self._turn("user", text)

    def _reply(self, *, repeats=True):
        same = repeats and self._random.random() < 0.6
        return self._turn("assistant", "Noted." if same else f"Answer {next(self._numbers)}.")

    def _turn(self, role, text):
        return {"role": role, "content": text, **({"at": self._now} if self._stamps else {})}

    def _call(self):
        turns = self._chat
        if self._window and len(turns) > self._window:
            turns = turns[: self._pins_first] + turns[-self._window :]
        if self._prompt:
            turns = [{"role": "system", "content": self._prompt.format(self._now)}, *turns]
        return turns, self._now
