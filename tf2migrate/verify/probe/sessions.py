"""Records `Session.run`, and the callables that graph-mode Keras uses in its place."""

import functools
import importlib
from typing import Any, Callable, Dict, List, Optional, Sequence, Tuple

import numpy as np

from . import graphs, hooks, loss_terms, stack
from .draws import INITIAL, Site
from .recorder import Recorder, batches
from .variables import Tracked, assign_all


def variables_of(graph: Any) -> Dict[str, Tracked]:
    """A graph's variables, by the name of their op, in the order in which they were made."""
    return graphs.notes(graph, "variables")


def install(tf: Any, recorder: Recorder) -> None:
    base = importlib.import_module("tensorflow.python.client.session").BaseSession
    watcher = _Watcher(recorder)
    loss_terms.install(tf)
    hooks.wrap(base, "_do_run", watcher.do_run)
    hooks.wrap(base, "close", watcher.close)
    hooks.wrap(base, "_make_callable_from_options", watcher.make_callable)
    hooks.wrap(base._Callable, "__call__", watcher.call)


class _Run:
    """What one set of fetches does."""

    def __init__(self, graph: Any, targets: List[Any], fetches: List[Any], fed: Any, recorder: Recorder) -> None:
        self._table = variables_of(graph)
        self._tokens = recorder.draws.sites_by_token
        self._fetches, self._fed = fetches, fed
        self._facts: Optional[List[Optional[Dict[str, Any]]]] = None
        ops = graphs.ancestors(targets + [tensor.op for tensor in fetches], fed)
        self.sites = self.sites_among(ops)
        self.initialized = set()
        written: Dict[Tracked, List[Any]] = {}
        self.updated: Dict[Tracked, Any] = {}
        for op in ops:
            for tracked in graphs.written_variables(op, self._table):
                written.setdefault(tracked, []).append(op)
                if op is tracked.variable.initializer:
                    if op.inputs[1].name not in fed:  # which is how Variable.load() assigns
                        self.initialized.add(tracked)
                elif tracked.trainable and graphs.builds_on(op, tracked.variable.op):
                    self.updated[tracked] = _place(op)
        self.written = [tracked for tracked in self._table.values() if tracked in written]
        # Statistics that the run both moves and uses, as when batch norm's two modes are built outside a `cond`.
        # Weights too if it has several optimizers, as when a GAN trains both of its networks at once.
        optimizers = {op.name.partition("/update_")[0] for op in ops if self.updated and "Apply" in op.type}
        moved = [each for each in self.written if each not in self.initialized]
        moved = [each for each in moved if len(optimizers) > 1 or not each.trainable]
        reads = [(each.variable.value(), written[each]) for each in moved if each.variable.op.type == "VariableV2"]
        self.racing = [
            read for read, writes in reads if read.name not in fed and graphs.is_read_in_a_race(read, writes, ops, fed)
        ]
        self.terms = loss_terms.weighted(graph, ops, fed) if self.updated else []
        if self.updated or not written:
            for op in ops:
                if op.name in self._table:
                    self._table[op.name].description["used"] = True

    def sites_among(self, ops: Any) -> List[Site]:
        return list(filter(None, (self._tokens.get(op.get_attr("token")) for op in ops if op.type == "PyFunc")))

    def values(self, results: Sequence[Any], direct: bool) -> List[Tuple[Any, Dict[str, Any]]]:
        if self._facts is None:
            self._facts = [self._describe(tensor) for tensor in self._fetches]
        # A library that reads variables or counters on its own account, to save or log them, computes nothing.
        return [
            (result, facts)
            for result, facts in zip(results, self._facts)
            if facts and (direct or not (facts["is_variable"] or facts["is_bookkeeping"] or np.size(result) == 0))
        ]

    def _describe(self, tensor: Any) -> Optional[Dict[str, Any]]:
        if tensor.dtype.name in ("resource", "variant") or "StringHandle" in tensor.op.type:
            return None
        ops = graphs.ancestors([tensor.op], self._fed, control=False)
        if tensor.dtype.name == "string" and any("Summary" in op.type for op in ops):
            return None
        # The value of a training op is an accident of how the optimizer was written.
        if graphs.is_write(tensor.op) and self.updated and not tensor.dtype.base_dtype.is_floating:
            return None
        return {
            "name": tensor.name,
            "place": _place(tensor.op),
            "inputs": _places(ops),
            "is_variable": graphs.variable_behind(tensor, self._table) is not None,
            "is_bookkeeping": not tensor.dtype.base_dtype.is_floating
            and (bool(self.updated or self.written) or any("IsVariableInit" in op.type for op in ops)),
        }


def _places(ops: Any) -> List[stack.Place]:
    return sorted(set(filter(None, map(_place, ops))))


def _place(op: Any) -> Optional[stack.Place]:
    places = graphs.notes(op.graph, "places")
    if op.name not in places:
        places[op.name] = stack.innermost_place(op.traceback or ())
    return places[op.name]


class _Watcher:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def do_run(
        self, do_run: Callable[..., Any], session: Any, handle: Any, targets: Any, fetches: Any, feeds: Any, *rest: Any
    ) -> Any:
        proceed = functools.partial(do_run, session, handle, targets, fetches, feeds, *rest)
        if not (self._recorder.listening or self._recorder.in_another_thread):
            return proceed()
        fed = [(key.deref() if hasattr(key, "deref") else key).name for key in feeds]
        with self._recorder.working():
            run = self._plan(session.graph, list(targets), list(fetches), fed)
        if run.terms and handle is None:
            proceed = functools.partial(
                self._with_terms, run, list(fetches), lambda more: do_run(session, handle, targets, more, feeds, *rest)
            )
        if run.racing and not self._recorder.in_another_thread:
            proceed = functools.partial(self._reading_first, session, run, feeds, proceed)
        return self._step(session, list(targets), list(fetches), fed, proceed)

    def _with_terms(self, run: _Run, fetches: List[Any], fetch: Callable[[List[Any]], Any]) -> Any:
        """Weights are constants, so the first step tells them all."""
        terms, run.terms = run.terms, []
        results = fetch(fetches + [tensor for tensor, _ in terms])
        values = zip(terms, results[len(fetches) :])
        self._recorder.terms = [(each.name, _place(each.op), weight, float(value)) for (each, weight), value in values]
        return results[: len(fetches)]

    def _reading_first(self, session: Any, run: _Run, feeds: Dict[Any, Any], proceed: Callable[[], Any]) -> Any:
        """Of the outcomes of a race, both programs get the one in which every read comes before the write."""
        with self._recorder.working():
            for read, value in zip(run.racing, session.run(run.racing)):
                feeds[read.ref() if hasattr(read, "ref") else read] = np.array(value)
        return proceed()

    def make_callable(self, make: Callable[..., Any], session: Any, options: Any) -> Any:
        result = make(session, options)
        find = session.graph.as_graph_element
        targets = [find(name.partition(":")[0]) for name in options.target]
        result.request = targets, [find(name) for name in options.fetch], list(options.feed)
        return result

    def call(self, call: Callable[..., Any], callable_: Any, *args: Any, **kwargs: Any) -> Any:
        proceed = functools.partial(call, callable_, *args, **kwargs)
        if not (self._recorder.listening or self._recorder.in_another_thread):
            return proceed()
        targets, fetches, fed = callable_.request
        return self._step(callable_._session, targets, fetches, fed, proceed)

    def close(self, close: Callable[[Any], None], session: Any) -> None:
        recorder = self._recorder
        its_own = [tracked for tracked in recorder.variables.live if tracked.session is session]
        if its_own and recorder.listening and not session._closed:
            with recorder.working():
                recorder.snapshot("later", [tracked for tracked in its_own if tracked in recorder.stale])
        recorder.stale.difference_update(its_own)
        close(session)

    def _step(self, session: Any, targets: Any, fetches: Any, fed: Any, proceed: Callable[[], Any]) -> Any:
        recorder = self._recorder
        if recorder.in_another_thread:
            if self._plan(session.graph, targets, fetches, fed).updated:
                recorder.give_up_on_threads()
            return proceed()
        recorder.settle()
        with recorder.working():
            caller = stack.Caller()
            run = self._plan(session.graph, targets, fetches, fed)
            if run.updated:
                recorder.before_update(tracked for tracked in run.updated if tracked.session is session)
            phase = INITIAL if run.initialized else ("update" if run.updated else "between", recorder.updates)
            recorder.draws.begin_run(phase, run.sites)
        try:
            results = proceed()
        finally:
            recorder.draws.end_run()
        with recorder.working():
            for tracked in run.written:
                tracked.session = session
            recorder.stale.update(run.written)
            self._adopt(session, run)
            direct = caller.is_direct()
            values = [] if recorder.in_library else run.values(results, direct)
            if run.updated:
                recorder.after_update(caller.place, {tracked.index: run.updated[tracked] for tracked in run.updated})
            if not recorder.in_library:
                recorder.step("session", caller.place, direct, bool(run.updated), values)
        return results

    def _plan(self, graph: Any, targets: Any, fetches: Any, fed: Any) -> _Run:
        plans = graphs.notes(graph, "plans")
        key = tuple(op.name for op in targets), tuple(tensor.name for tensor in fetches), frozenset(fed)
        if key not in plans:
            plans[key] = _Run(graph, targets, fetches, key[2], self._recorder)
        return plans[key]

    def _adopt(self, session: Any, run: _Run) -> None:
        variables = self._recorder.variables
        loaded = variables.jitter and not run.updated
        new = [each for each in run.written if each.index is None or each in run.initialized or loaded]
        for batch in batches(new):
            needed = [tracked for tracked in batch if tracked in run.initialized or loaded]
            own = dict(zip(needed, session.run([tracked.variable for tracked in needed]))) if needed else {}
            starts: Dict[Tracked, Any] = {}
            for tracked in batch:
                assign = functools.partial(starts.__setitem__, tracked)
                if tracked in run.initialized:
                    source = graphs.ancestors([tracked.variable.initializer.inputs[1].op], control=False)
                    drawn = [(site.distribution, site.last_seed) for site in run.sites_among(source)]
                    tracked.drawn = drawn or tracked.drawn
                    variables.initialized(tracked, own[tracked], assign)
                else:
                    variables.loaded(tracked, own.get(tracked), assign)
            assign_all(session, starts)
