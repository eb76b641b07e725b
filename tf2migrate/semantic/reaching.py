"""Which of a variable's assignments may reach each read of it, in one pass over the statements that name it."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Mapping

from tf2migrate.semantic.scopes import LOOPS, position

Bindings = frozenset[ast.AST]
_NONE: Bindings = frozenset()
_LEAVES = (ast.Return, ast.Raise, ast.Break, ast.Continue)


class Reaching:
    """`seen` maps each read, and each `x += ...` statement, to the bindings that it may see."""

    def __init__(
        self, parents: Mapping[ast.AST, ast.AST], scope: ast.AST, bindings: list[ast.AST], reads: Iterable[ast.AST]
    ) -> None:
        self.seen: dict[ast.AST, Bindings] = {}
        self._reads: defaultdict[ast.AST, list[ast.AST]] = defaultdict(list)
        self._binds: defaultdict[ast.AST, set[ast.AST]] = defaultdict(set)
        self._may_bind: defaultdict[ast.AST, set[ast.AST]] = defaultdict(set)
        self._within: defaultdict[ast.AST, set[ast.AST]] = defaultdict(set)
        self._children: defaultdict[ast.AST, set[ast.AST]] = defaultdict(set)
        self._parents, self._scope = parents, scope
        for read in reads:
            self._reads[self._enter(read)[0]].append(read)
        for binding in bindings:
            if not isinstance(binding, ast.arg):
                self._note_binding(binding)
        self._block(scope, scope.body, frozenset(each for each in bindings if isinstance(each, ast.arg)))  # type: ignore[attr-defined]

    def _note_binding(self, binding: ast.AST) -> None:
        holders = self._enter(binding)
        if isinstance(holders[0], ast.AnnAssign) and holders[0].value is None:
            return
        for holder in holders:
            self._within[holder].add(binding)
        is_certain = not isinstance(self._parents[binding], ast.NamedExpr)
        (self._binds if is_certain else self._may_bind)[holders[0]].add(binding)
        if isinstance(holders[0], ast.AugAssign) and is_certain:
            self._reads[holders[0]].append(holders[0])

    def _enter(self, node: ast.AST) -> list[ast.AST]:
        """The statements and clauses around the node, innermost first. The pass visits only these."""
        holders: list[ast.AST] = []
        while node is not self._scope:
            if isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case):
                holders.append(node)
                self._children[self._parents[node]].add(node)
            node = self._parents[node]
        return holders

    def _block(self, holder: ast.AST, block: list[ast.stmt], state: Bindings) -> Bindings:
        if not block:
            return state
        first, last = position(block[0]), position(block[-1])
        inside = [each for each in self._children[holder] if isinstance(each, ast.stmt)]
        for statement in sorted((each for each in inside if first <= position(each) <= last), key=position):
            state = self._statement(statement, state)
        return _NONE if isinstance(block[-1], _LEAVES) else state

    def _header(self, holder: ast.AST, state: Bindings) -> Bindings:
        state |= self._may_bind[holder]
        self.seen.update(dict.fromkeys(self._reads[holder], state))
        return frozenset(self._binds[holder]) or state

    def _statement(self, statement: ast.stmt, state: Bindings) -> Bindings:
        if isinstance(statement, ast.If):
            return self._choice(statement, state)
        if isinstance(statement, LOOPS):
            again = state | self._within[statement]
            self._block(statement, statement.body, self._header(statement, again))
            if not isinstance(statement, ast.While):
                self._header(statement, state)  # what it goes through is evaluated once
            self._block(statement, statement.orelse, again)
            return again
        if isinstance(statement, ast.With | ast.AsyncWith):
            inside = self._header(statement, state)
            for read in self._reads[statement]:  # a later item sees what an earlier one bound
                earlier = frozenset(each for each in self._binds[statement] if position(each) < position(read))
                self.seen[read] = earlier or self.seen[read]
            return self._block(statement, statement.body, inside)
        if isinstance(statement, ast.Match):
            state = self._header(statement, state)
            return state.union(*(self._block(case, case.body, self._header(case, state)) for case in statement.cases))
        if hasattr(statement, "handlers"):
            return self._attempt(statement, state)  # type: ignore[arg-type]
        return self._header(statement, state)

    def _choice(self, statement: ast.If, state: Bindings) -> Bindings:
        """With a loop, because an `elif` chain nests deeper than Python recurses."""
        after = _NONE
        while True:
            state = self._header(statement, state)
            after |= self._block(statement, statement.body, state)
            match statement.orelse:
                case [ast.If() as following]:
                    statement = following
                case rest:
                    return after | self._block(statement, rest, state)

    def _attempt(self, statement: ast.Try, state: Bindings) -> Bindings:
        after = self._block(statement, statement.orelse, self._block(statement, statement.body, state))
        failed = state.union(*(self._within[each] for each in statement.body))
        for handler in statement.handlers:
            after |= self._block(handler, handler.body, self._header(handler, failed))
        if not statement.finalbody:
            return after
        return self._block(statement, statement.finalbody, state | self._within[statement])
