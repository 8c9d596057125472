"""Packed batches: prompts, steps and choices' texts of many replies share each call to llama.cpp.

All sequences lie in one cache. A common prefix is evaluated once and shared in place, and so is a prompt
among the answers that branch from it.
"""

import types
from collections.abc import Coroutine, Generator, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from lsk_tui.inference.llamacpp.llama import Context, Entry, Logits
from lsk_tui.inference.requests import Completion
from lsk_tui.inference.scoring import Tokens, common_length

MOST_SEQUENCES = 256  # llama.cpp's limit
FEWEST_SPARE = 8  # sequences beyond the slots, for prefixes and branches
KEPT_PREFIXES = 40
FED_IN_STEPS = 12  # so many tokens or fewer may ride with the writers, one in each call
WIDE_STEP = 48  # lanes that are worth a call of their own


class Feed(NamedTuple):
    """Keep so many of a reply's tokens, continue with `tokens`, and give the logits after each of `paths`.

    Paths branch from the end of the tokens and are not kept. `reasoning` marks a step of a long reply.
    """

    keep: int
    tokens: list[int]
    paths: tuple[Tokens, ...] = ((),)
    reasoning: bool = False


Row: TypeAlias = tuple[Tokens, Logits]
# A reply is a coroutine that the batcher drives. It awaits `next_row` once for each path of a feed.
Steps: TypeAlias = Coroutine[Feed | None, Row | None, Completion]


@types.coroutine
def next_row(feed: Feed | None) -> Generator[Feed | None, Row, Row]:
    """Wait for the logits after one of a feed's paths. The feed is given only for the first of them."""
    return (yield feed)


@dataclass(eq=False, slots=True)
class _Lane:
    """One of llama.cpp's sequences. `tokens[:cached]` are evaluated; `rows` names the paths by position."""

    id: int
    tokens: list[int]
    cached: int = 0
    rows: dict[int, Tokens] = field(default_factory=dict)
    reasoning: bool = False
    is_prompt: bool = False  # whether it was last fed too much to take in steps

    @property
    def pending(self) -> int:
        return len(self.tokens) - self.cached


@dataclass(eq=False, slots=True)
class _Reply:
    """A reply under way. `branches` wait for a lane, and `cells` are set aside beyond its prefix."""

    steps: Steps
    lane: _Lane
    prefix: _Lane | None
    cells: int
    branches: list[Tokens] = field(default_factory=list)
    unread: set[Tokens] = field(default_factory=set)


def sequences_for(slots: int, *, rewinds: bool) -> int:
    """How many sequences a context needs. Each costs a recurrent model a whole state, so it gets few."""
    spare = KEPT_PREFIXES + 3 * slots if rewinds else slots // 2
    return min(MOST_SEQUENCES, slots + max(FEWEST_SPARE, spare))


class Batcher:
    """Runs many replies in one context. One that `remembers` keeps the last reply for a follow-up."""

    def __init__(self, context: Context, slots: int, *, remembers: bool = False) -> None:
        self._remembers = remembers
        self._last: _Lane | None = None
        self.context = context
        self._slots = min(slots, context.sequences - FEWEST_SPARE)
        self._most_prefixes = min(KEPT_PREFIXES, (context.sequences - self._slots) // 2)
        self._ids = list(reversed(range(context.sequences)))
        self._free = context.cells
        self._replies: list[_Reply] = []
        self._prefixes: dict[Tokens, _Lane] = {}
        self._running: dict[_Lane, _Reply | None] = {}
        self._stalled = 0

    @property
    def under_way(self) -> int:
        return len(self._replies)

    def admit(self, steps: Steps, prefix: Tokens, length: int) -> bool:
        """Start a reply that needs `length` cells in all, if there is room. Others may share its `prefix`."""
        if len(self._replies) == self._slots or len(self._ids) < 3:  # its own, its prefix's and a branch's
            return False
        while length - len(prefix) * (prefix in self._prefixes) > self._free:
            if not self._evict():
                return False
        is_new = prefix and prefix not in self._prefixes
        if is_new and (len(self._prefixes) < self._most_prefixes or self._evict()):
            self._prefixes[prefix] = _Lane(self._ids.pop(), list(prefix), is_prompt=True)
            self._running[self._prefixes[prefix]] = None
            self._free -= len(prefix)
        shared = self._prefixes.get(prefix)
        lane, self._last = self._last or _Lane(self._ids.pop(), []), None
        reply = _Reply(steps, lane, shared, length - (len(prefix) if shared else 0))
        self._free -= reply.cells
        self._replies.append(reply)
        feed = steps.send(None)
        assert feed
        known = common_length(lane.tokens[: lane.cached], feed.tokens[:-1])
        self._follow(reply, feed._replace(keep=known, tokens=feed.tokens[known:]))
        return True

    def clear(self) -> None:
        for lane, reply in list(self._running.items()):
            if reply and lane is not reply.lane:
                self._release(lane)
        for reply in list(self._replies):
            self._finish(reply)

    def step(self) -> Iterator[Completion]:
        """Make one call, and hand its rows to the replies that wait for them."""
        for reply in self._replies:
            if reply.branches and not reply.lane.pending:
                self._branch(reply)
        entries: list[Entry] = []
        readers: list[tuple[_Reply, Tokens]] = []
        lanes, width = self._due()
        for lane in lanes:
            owner = self._running[lane]
            if owner and owner.prefix and not lane.cached:
                self.context.share(owner.prefix.id, lane.id)
                lane.cached = owner.prefix.cached
            for position in range(lane.cached, min(len(lane.tokens), lane.cached + width)):
                if len(entries) == self.context.batch or len(readers) == self.context.sequences:
                    break
                entries.append((lane.id, position, lane.tokens[position], position in lane.rows))
                lane.cached += 1
                if owner and position in lane.rows:
                    readers.append((owner, lane.rows[position]))
        logits = self.context.decode(entries)
        for lane in lanes:
            if not lane.pending and (owner := self._running.pop(lane)) and lane is not owner.lane:
                self._release(lane)
        for (reply, path), row in zip(readers, logits, strict=True):
            try:
                if feed := reply.steps.send((path, row)):
                    self._follow(reply, feed)
            except StopIteration as end:
                self._finish(reply)
                yield end.value

    def _due(self) -> tuple[list[_Lane], int]:
        """The lanes of the next call, and the most tokens that each may put into it.

        Where every sequence gives one token, each attends to its own cells. In any other call all attend to
        the cells of all, so a lane that brings many old cells for a few new tokens slows every prompt in it.
        Such lanes step by themselves wherever they can. While replies are written, prompts are held back to
        be packed, until their slots have stood idle for the worth of one step.
        """
        ready = [
            lane
            for lane, reply in self._running.items()
            if not (reply and reply.prefix and reply.prefix.pending)
        ]
        prompts, stepping = [it for it in ready if it.is_prompt], [it for it in ready if not it.is_prompt]
        writers = sum(lane.reasoning for lane in stepping)
        self._stalled += len(prompts)
        if self._stalled < writers or (not prompts if writers else len(stepping) >= WIDE_STEP):
            return stepping, 1
        fill_the_call = sum(lane.pending for lane in prompts) > self.context.batch
        if not fill_the_call:
            self._stalled = 0
        return prompts if writers or fill_the_call else stepping + prompts, self.context.batch

    def _follow(self, reply: _Reply, feed: Feed) -> None:
        lane = reply.lane
        lane.tokens[feed.keep :] = feed.tokens
        last, lane.reasoning = len(lane.tokens) - 1, feed.reasoning
        lane.rows = {last: ()} if () in feed.paths else {}
        keep = min(feed.keep, last) if lane.rows else feed.keep
        if keep < lane.cached:
            lane.cached = self.context.rewind(lane.id, keep)
        lane.is_prompt = lane.pending > FED_IN_STEPS
        if lane.pending:
            self._running[lane] = reply
        if feed.paths != ((),):
            reply.unread = set(feed.paths) - {()}
            inner = {path[:length] for path in reply.unread for length in range(len(path))}
            reply.branches = sorted(reply.unread - inner)

    def _branch(self, reply: _Reply) -> None:
        stem = reply.lane
        while reply.branches and self._ids:
            path = reply.branches.pop()
            passed = reply.unread & {path[:length] for length in range(1, len(path) + 1)}
            reply.unread -= passed
            rows = {stem.cached + len(each) - 1: each for each in passed}
            lane = _Lane(self._ids.pop(), [*stem.tokens, *path], stem.cached, rows)
            lane.is_prompt = len(path) > FED_IN_STEPS
            self.context.share(stem.id, lane.id)
            self._running[lane] = reply

    def _evict(self) -> bool:
        """Drop the oldest prefix that no reply uses."""
        used = {reply.prefix for reply in self._replies}
        for tokens, lane in self._prefixes.items():
            if lane not in used:
                self._release(self._prefixes.pop(tokens))
                self._free += len(tokens)
                return True
        return False

    def _finish(self, reply: _Reply) -> None:
        self._replies.remove(reply)
        self._free += reply.cells
        if self._remembers and not self._replies:  # the next reply takes this lane, with its cells
            self._running.pop(reply.lane, None)
            self._last = reply.lane
        else:
            self._release(reply.lane)

    def _release(self, lane: _Lane) -> None:
        self._running.pop(lane, None)
        self.context.forget(lane.id)
        self._ids.append(lane.id)
