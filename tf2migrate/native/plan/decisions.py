"""What is to be done to the source. The planning passes fill it in, and the writer reads it."""

from __future__ import annotations

import ast
import keyword
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tf2migrate.native.record.trace import Binding, Frame, Late, Pieces, Read, Run, Site, Step, Trace
from tf2migrate.native.record.values import Placeholder
from tf2migrate.semantic.module import Module

if TYPE_CHECKING:
    from tf2migrate.native.plan.slices import Slice
    from tf2migrate.native.plan.step_function import Group, StepFunction

COMPOUND = (ast.If, ast.For, ast.While, ast.With, ast.Try)


@dataclass(eq=False)
class Helper:
    """A function that both makes state and computes with it, and is split into the two."""

    node: ast.FunctionDef
    frames: list[Frame]
    # Empty for a method, which returns a closure instead of becoming a class.
    class_name: str = ""
    setup_parameters: list[str] = field(default_factory=list)
    call_parameters: list[str] = field(default_factory=list)
    attributes: set[str] = field(default_factory=set)
    is_template: bool = False


@dataclass
class Plan:
    trace: Trace
    modules: list[Module]
    # The expressions that remain, and those of them that move out of a step to be evaluated once.
    live: set[ast.AST] = field(default_factory=set)
    hoisted: set[ast.AST] = field(default_factory=set)
    # Statements that compute with the graph.
    graph: set[ast.AST] = field(default_factory=set)
    # Outermost statements that move into step functions.
    deferred: set[ast.AST] = field(default_factory=set)
    # Inside those, and inside helpers: the statements that stay behind to make state.
    setup: set[ast.AST] = field(default_factory=set)
    split: set[ast.AST] = field(default_factory=set)
    helpers: dict[ast.AST, Helper] = field(default_factory=dict)
    sites: defaultdict[ast.AST, list[Site]] = field(default_factory=lambda: defaultdict(list))
    # The names of hoisted state, and for each loop that makes some, the lists that collect it.
    state_names: dict[ast.AST, str] = field(default_factory=dict)
    collected: defaultdict[ast.AST, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    # Calls that find the state that an earlier call made.
    replays: dict[Frame, Frame] = field(default_factory=dict)
    templates: dict[Frame, Any] = field(default_factory=dict)
    # Arguments, parameters, results and targets that go, and those that are added to a call, def, return or assignment.
    dropped: set[ast.AST] = field(default_factory=set)
    added: defaultdict[ast.AST, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    # New text for names.
    renamed: dict[ast.AST, str] = field(default_factory=dict)
    # The parameter that each mention of a placeholder becomes inside a step.
    parameter_reads: dict[ast.AST, str] = field(default_factory=dict)
    # Statements to write after a statement.
    after: defaultdict[ast.AST, dict[Any, None]] = field(default_factory=lambda: defaultdict(dict))
    runs: defaultdict[ast.AST, list[Slice]] = field(default_factory=lambda: defaultdict(list))
    functions: list[StepFunction] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    local_names: dict[tuple[Any, str], str] = field(default_factory=dict)
    _taken: dict[Module, set[str]] = field(default_factory=dict)
    _run_at: dict[ast.AST, Run] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._run_at = {run.node: run for run in self.trace.runs}
        for step in self.trace.steps:
            for site in step.sites:
                self.sites[site.node].append(site)

    def fresh(self, module: Module, *wishes: str) -> str:
        """A name that nothing in the module uses, nor any other module for an attribute."""
        if module not in self._taken:
            used = {
                node.attr for other in self.modules for node in other.nodes(ast.Attribute) if not other.qualname(node)
            }
            self._taken[module] = used | {node.arg for node in module.nodes(ast.arg)}
        taken = self._taken[module]
        names = [identifier(wish) for wish in wishes]
        numbered = (f"{names[0]}_{count}" for count in range(2, 10_000))
        name = next(n for some in (names, numbered) for n in some if n not in taken and not module.is_bound(n))
        taken.add(name)
        return name

    def find_live(self) -> None:
        self.live = set(self.remaining(module.tree for module in self.modules))
        moved = (
            site for sites in self.sites.values() for site in sites if site.created and site.node in self.state_names
        )
        parts = (node for site in moved if site.node not in self.trace.lazy for node in self.constructor(site))
        self.hoisted = set(self.remaining(parts))

    def constructor(self, site: Site) -> list[ast.AST]:
        if site.construct:
            return nodes_in(site.construct)
        return [part for part in ast.iter_child_nodes(site.node) if part not in self.dropped]

    def remaining(self, roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
        """The nodes under these that the converted text is made from. A run's fetches are not among them."""
        trace, pending, seen = self.trace, list(roots), set()
        while pending:
            node = pending.pop()
            if node in seen or node in trace.erased or node in self.dropped:
                continue
            seen.add(node)
            yield node
            if node in self._run_at:
                run = self._run_at[node]
                pending += filter(None, [run.feed, run.summary and run.summary[1]])
            elif node in self.sites:
                for site in self.sites[node]:
                    pending += self.constructor(site) if site.created else []
                    pending += nodes_in(site.use(Late(str))) if site.use else []
            elif node in trace.rewrites:
                pending += [part for pieces in trace.rewrites[node] for part in nodes_in(pieces)]
            elif node not in trace.listings:
                pending += ast.iter_child_nodes(node)

    def used_with_state(self, steps: list[Step]) -> set[ast.AST]:
        """The arguments that hoisted state is called with. Some also went into making it."""
        calls = (site.use(Late(str)) for step in steps for site in step.sites if site.use)
        return set(self.remaining(node for pieces in calls for node in nodes_in(pieces)))

    def is_open(self, frame: Frame) -> bool:
        """Whether the frame's statements are placed one by one, instead of running inside their caller's step."""
        return frame.caller is None or (frame.caller.node in self.trace.anchored and self._anchors(frame))

    def _anchors(self, frame: Frame) -> bool:
        steps = list(frame.walk())
        writes_outside = any(
            b.space is not step.frame for step in steps if step.node in self.graph for b in step.writes
        )
        return writes_outside or any(step.node in self.trace.anchored for step in steps)

    def unit(self, step: Step) -> Step:
        """The outermost statement that moves as a whole with this one."""
        while step.frame.caller and not self.is_open(step.frame):
            step = step.frame.caller
        found, outer = step, step.parent
        while outer:
            if not isinstance(outer.node, ast.With) and outer.node not in self.trace.anchored:
                found = outer
            outer = outer.parent
        return found

    def moves(self, binding: Binding) -> bool:
        """Whether the assignment ends up inside a step function."""
        step = binding.step
        return step is not None and step.node not in self.setup and self.unit(step).node in self.deferred

    def root(self, binding: Binding) -> Binding:
        """The assignment that this one only passes on."""
        while binding.origin and not self.moves(binding):
            binding = binding.origin
        return binding

    def roots(self, binding: Binding | None) -> list[Binding]:
        sources = binding.sources() if binding else []
        return [root for source in sources for root in self.root(source).sources()]

    def reads(self, step: Step, live: set[ast.AST] | None = None) -> list[Read]:
        """What the statement itself still reads. The `self` of `self.loss` goes with the attribute."""
        live = self.live if live is None else live
        reads = [read for read in step.reads if read.node in live]
        inside: set[ast.AST] = set()
        for read in reads:
            whole = isinstance(read.value, Placeholder) or any(map(self.moves, self.roots(read.binding)))
            if whole and isinstance(read.node, ast.Attribute | ast.Subscript):
                inside.update(ast.walk(read.node.value), ast.walk(getattr(read.node, "slice", read.node.value)))
        return [read for read in reads if read.node not in inside]

    def traced(self, step: Step) -> Iterator[Step]:
        """The statements that run when a step function executes this one."""
        for inner in step.nested():
            if inner.node in self.setup or inner.node in self.trace.erased:
                continue
            yield inner
            for frame in inner.frames:
                if frame.call not in self.hoisted and (
                    frame.call not in self.state_names or frame.node in self.helpers
                ):
                    for first in frame.steps:
                        yield from self.traced(first)

    def key(self, binding: Binding) -> tuple[Any, str]:
        """The same for every assignment of one variable of the source."""
        return getattr(binding.space, "node", None), binding.name

    def local(self, binding: Binding) -> str:
        root = self.roots(binding)[-1]
        return self.local_names.get(self.key(root), root.name) if self.moves(root) else binding.name


def nodes_in(pieces: Pieces) -> list[ast.AST]:
    return [piece for piece in pieces if isinstance(piece, ast.AST)]


def identifier(text: str) -> str:
    name = re.sub(r"\W+", "_", text).strip("_") or "value"
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"_{name}"
