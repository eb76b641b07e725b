"""The converted text of expressions. Whatever the plan doesn't mention is copied from the source."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import Any

from tf2migrate.edit import layout
from tf2migrate.native.plan.decisions import Plan
from tf2migrate.native.record import shapes
from tf2migrate.native.record.trace import Binding, Blocked, Frame, Late, Pieces, Site, Step
from tf2migrate.native.record.values import Placeholder, Value, Variable
from tf2migrate.native.tf import api, symbols
from tf2migrate.native.write.reach import Paths
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import V1, Reference

# Stands for a line break inside a string, which mustn't be indented.
STRING_BREAK = "\0"
# A line break in generated text, whose next line starts at the statement's own margin.
NEW_LINE = "\4"
_MODULE = re.compile(r"\{(tf|absl\.\w+|logging|random|tf1_support\.\w+)\}")


class Speller:
    def __init__(self, plan: Plan, paths: Paths, module: Module, *, has_graph: bool = True) -> None:
        self.plan, self.paths, self.module = plan, paths, module
        self.has_graph = has_graph
        self.overrides: dict[ast.AST, str] = {}
        self.imports: dict[str, None] = {}
        self.helpers: dict[Any, str] = {}
        self.in_setup = False
        self.run_text: Any = None
        self._references = {r.node: r for group in module.names.references.values() for r in group}
        self._adapted: dict[ast.AST, Pieces] = {}

    @cached_property
    def source(self) -> str:
        text = self.module.source.text
        for node in self.module.nodes(ast.Constant, ast.JoinedStr):
            if node.lineno != node.end_lineno and not self.module.enclosing(node, ast.JoinedStr):
                start, end = self.module.span(node)
                text = text[:start] + text[start:end].replace("\n", STRING_BREAK) + text[end:]
        return text

    @cached_property
    def tf(self) -> str:
        """What the module calls TensorFlow."""
        roots = Counter(
            root.id for reference in self._references.values() if isinstance(root := self._root(reference), ast.Name)
        )
        if roots:
            return roots.most_common(1)[0][0]
        imported = (
            r.node for r in self._references.values() if isinstance(r.node, ast.alias) and r.name == "tensorflow"
        )
        return next((alias.asname or alias.name.partition(".")[0] for alias in imported), None) or self._import(
            "tensorflow", "tf"
        )

    def _root(self, reference: Reference) -> ast.AST | None:
        node: ast.AST = reference.node
        found = None
        while isinstance(node, ast.Attribute | ast.Name):
            found = node if self.module.symbol(node) == "tensorflow" else found
            if isinstance(node, ast.Name):
                break
            node = node.value
        return found

    def _import(self, name: str, wish: str) -> str:
        package, _, last = name.rpartition(".")
        for reference in self.module.references(name):
            alias = reference.node
            if isinstance(alias, ast.alias) and reference.qualname == name and (alias.asname or alias.name) == wish:
                return wish
        if name not in self.helpers:
            self.helpers[name] = (
                wish if self._is_free(wish) else self.plan.fresh(self.module, f"{package or 'the'}_{last}")
            )
        local = self.helpers[name]
        statement = f"from {package} import {last}" if package else f"import {name}"
        self.imports[statement + (f" as {local}" if local != last else "")] = None
        return local

    def _is_free(self, name: str) -> bool:
        """Whether the name is unused, or only an alias of a compat.v1 package, which goes."""
        bindings = [b for scope in self.module.index.scopes.values() for b in scope.bindings.get(name, ())]
        meanings = [self.module.qualname(self.module.assigned(binding) or binding) or "" for binding in bindings]
        is_alias = all(meaning.startswith(V1 + ".") and meaning.endswith("." + name) for meaning in meanings)
        return is_alias and (bool(bindings) or not self.module.is_bound(name))

    def quoted(self, text: str) -> str:
        quote, literal = self.module.memo(layout.preferred_quote), repr(text)
        return literal if quote in text else quote + literal[1:-1] + quote

    def fresh(self, key: Any, *wishes: str) -> str:
        """A new name, the same one each time that it is asked for with this key."""
        if key not in self.helpers:
            self.helpers[key] = self.plan.fresh(self.module, *wishes)
        return self.helpers[key]

    def parameter(self, placeholder: Placeholder) -> str:
        return placeholder.name

    def local(self, binding: Binding) -> str:
        return self.plan.local(binding)

    def path(self, value: Value, frame: Frame, at: ast.AST) -> str:
        return self.paths.path(value, frame, at)

    def variables(self, variables: list[Variable], frame: Frame, at: ast.AST) -> str:
        items = []
        for layer, run in groupby(variables, key=lambda variable: variable.layer):
            some = list(run)
            if layer and some == [weight for weight in layer.weights if weight.trainable]:
                items.append(f"*{self.path(layer, frame, at)}.trainable_variables")
            else:
                items += [self.path(variable, frame, at) for variable in some]
        return self.bracketed("[", items, "]")

    def bracketed(self, opening: str, items: list[str], closing: str) -> str:
        """On one line if that is short, else one item a line."""
        flat, indent = ", ".join(items), self.module.memo(layout.indent_unit)
        if len(flat) <= 80 or "\n" in flat:
            return f"{opening}{flat}{closing}"
        return "".join([opening, *(f"{NEW_LINE}{indent}{item}," for item in items), NEW_LINE, closing])

    def tracing(self, unmade: list[Any], step: Step, at: ast.AST) -> str:
        """Statements that trace enough step functions for these weights and optimizers' slots to exist."""
        lines, missing = [], set(unmade)
        for function in sorted(self.plan.functions, key=lambda function: not function.updates):
            for found in (found for found in function.slices if found.last.time < step.time):
                updates = (
                    self.plan.trace.updates.get(tensor.node) for tensor in found.required if tensor.op == "update"
                )
                made = {*found.required, *(update.optimizer for update in updates if update)}
                name = made & missing and self.paths.named(
                    found.last.frame, function.name, step.frame, function.position, True
                )
                summary = found.run.summary if found.run else None
                has_writer = not summary or self.paths.find(summary[0], found.last.frame, step.time)
                if name and has_writer and function.position.time < step.time:
                    lines.append(f"{name}.get_concrete_function()")
                    missing -= made
        if missing:
            raise Blocked(at, "this saves weights or optimizer state that TF2 makes only in a later step")
        return NEW_LINE.join(lines)

    def pieces(self, pieces: Pieces) -> str:
        return "".join(map(self._piece, pieces))

    def _piece(self, piece: str | ast.AST | Late) -> str:
        if isinstance(piece, str):
            return _MODULE.sub(
                lambda match: self.tf if match[1] == "tf" else self._import(match[1], match[1].rpartition(".")[2]),
                piece,
            )
        return self._piece(piece.make(self)) if isinstance(piece, Late) else self.text(piece)

    def with_overrides(self, overrides: dict[Any, str], pieces: Pieces) -> str:
        outer, self.overrides = self.overrides, self.overrides | overrides
        try:
            return self.pieces(pieces)
        finally:
            self.overrides = outer

    def agreed(self, node: ast.AST, texts: Any) -> str:
        found = set(texts)
        if len(found) > 1:
            raise Blocked(node, "this would have to be converted in different ways for its different calls")
        return str(found.pop())

    def text(self, node: ast.AST) -> str:
        plan, trace = self.plan, self.plan.trace
        if node in self.overrides:
            return self.overrides[node]
        if node in plan.renamed:
            return plan.renamed[node]
        if node in plan.parameter_reads and not self.in_setup:
            return plan.parameter_reads[node]
        if node in trace.objections:
            raise Blocked(node, trace.objections[node])
        if node in plan.runs:
            return str(self.run_text(node))
        if node in trace.listings:
            return self.agreed(node, (late.make(self) for late in trace.listings[node]))
        if node in plan.sites:
            return self.agreed(node, map(self._site, plan.sites[node]))
        if node in trace.rewrites:
            return self.agreed(node, map(self.pieces, trace.rewrites[node]))
        return self.original(node)

    def state_name(self, site: Site) -> str:
        name, helper = self.plan.state_names[site.node], self.plan.helpers.get(site.step.frame.node)
        in_a_loop = any(name in self.plan.collected.get(outer.node, ()) for outer in site.step.outwards())
        return f"self.{name}" if helper and helper.class_name and not in_a_loop else name

    def construct(self, site: Site) -> str:
        return self.pieces(site.construct) if site.construct else self.original(site.node)

    def _site(self, site: Site) -> str:
        if site.created and site.node not in self.plan.state_names:
            return self.construct(site)
        name = self.state_name(site) if site.created else self.path(site.owner, site.step.frame, site.node)
        return self.pieces(site.use(Late(lambda speller: name))) if site.use else name

    def original(self, node: ast.AST) -> str:
        """The node's own text, with its parts converted."""
        if node in self._adapted:
            return self.pieces(self._adapted[node])
        if isinstance(node, ast.Call):
            self._adapt(node)
            if node in self._adapted:
                return self.pieces(self._adapted[node])
            if node in self.plan.added or any(part in self.plan.dropped for part in (*node.args, *node.keywords)):
                kept = [self.text(part) for part in (*node.args, *node.keywords) if part not in self.plan.dropped]
                return f"{self.text(node.func)}({', '.join([*kept, *self.additions(node)])})"
        if node in self._references and not isinstance(node, ast.alias):
            return self._reference(self._references[node])
        return self.between(*self.module.span(node), list(_parts(node)))

    def additions(self, node: ast.AST) -> list[str]:
        return [self._piece(piece) for piece in self.plan.added.get(node, {}).values()]

    def between(self, start: int, end: int, parts: list[ast.AST]) -> str:
        """A stretch of the source, with these nodes in it converted."""
        pieces, done = [], start
        for part in sorted(parts, key=self.module.span):
            left, right = self.module.span(part)
            if isinstance(part, ast.Constant) and part not in self.overrides and part not in self.plan.trace.rewrites:
                continue
            text = self.text(part)
            if text != self.source[left:right]:
                if left < done or right > end:
                    raise Blocked(part, "this has to be rewritten inside an f-string that spans lines")
                pieces += [self.source[done:left], text]
                done = right
        return "".join([*pieces, self.source[done:end]])

    def _adapt(self, call: ast.Call) -> None:
        reference = self._references.get(call.func)
        if reference and reference.via_v1 and call.func not in self.plan.trace.rewrites:
            self._adapted |= symbols.adapt(self.module, symbols.public_name(reference.name), call)
        if not reference and self.has_graph and shapes.looks_like_a_run(call):
            raise Blocked(call, "this looks like a run, and the session that it uses isn't followed")

    def _reference(self, reference: Reference) -> str:
        node, name = reference.node, symbols.public_name(reference.name)
        written = self.module.text(node)
        if not api.covers(reference.name) and not reference.name.startswith("tensorflow"):
            return written
        if not self.has_graph and not reference.via_v1:
            return written
        root = self._root(reference)
        tf = self.module.text(root) if root is not None else None
        if name == "tensorflow":
            self._check_bare_use(node)
            return tf or self.tf
        if not self.has_graph and name.startswith(("keras", "layers", "nn.rnn_cell")):
            raise Blocked(node, f"`tf.{name}` is Keras 2 with TF1's defaults, which Keras 3 doesn't share")
        new = symbols.respell(name, self.module.call_of(node)) if reference.name.startswith("tensorflow.") else None
        if (name.startswith("data.") and not self.has_graph) or ("flags" in name and not self._parses_flags_first):
            new = None
        usable = symbols.works_without_a_graph(name) or self._is_alias_of_package(reference)
        if self.has_graph and not usable and not (new and name in symbols.HARMLESS):
            shown = f"tf.{name}" if reference.name.startswith("tensorflow.") else name
            raise Blocked(node, f"`{shown}` {api.unsupported(name)}")
        if not reference.via_v1 or self._is_through_alias(node):
            return written
        pieces = new or ["{tf}.compat.v1." + reference.qualname.removeprefix(V1 + ".")]
        return self.pieces([piece.replace("{tf}", tf) if tf and isinstance(piece, str) else piece for piece in pieces])

    def _check_bare_use(self, node: ast.AST) -> None:
        match self.module.parent(node):
            case ast.Assign(targets=[ast.Name()]):
                return
            case ast.Call(func=ast.Name(id="hasattr"), args=[_, ast.Constant(value=str(name))]):
                if symbols.respell(name, None) == [f"{{tf}}.{name}"]:
                    return
            case ast.Compare():
                return
        if self.module.qualname(node) == V1:
            raise Blocked(node, "the compat.v1 module itself is passed on, and what is taken from it isn't followed")

    @cached_property
    def _parses_flags_first(self) -> bool:
        """TF1's FLAGS parse the command line when first read. absl's have to wait for `app.run`."""
        modules = self.plan.modules
        reads = [
            (m, r.node)
            for m in modules
            for r in m.references("tensorflow.flags", "tensorflow.app.flags")
            if ".FLAGS." in r.name
        ]
        old_keywords = any(
            k.arg in ("flag_name", "default_value", "docstring") for m in modules for k in m.nodes(ast.keyword)
        )
        has_main = any(m.references("tensorflow.app.run", "absl.app.run") for m in modules)
        return has_main and not old_keywords and all(m.function(node) for m, node in reads)

    def _is_through_alias(self, node: ast.AST) -> bool:
        """`FLAGS.rate` stays as it is, because `FLAGS = ...` is respelled."""
        while isinstance(node, ast.Attribute) and self.module.qualname(node.value):
            node = node.value
        if symbols.is_package(self.module.symbol(node) or ""):
            return False
        target = self.module.names.target(node)
        is_assigned = isinstance(node, ast.Name) and any(isinstance(b, ast.Name) for b in self.module.bindings(node))
        return is_assigned or bool(target and target.lender)

    def _is_alias_of_package(self, reference: Reference) -> bool:
        """`layers = tf.layers`: its uses are respelled one by one."""
        return isinstance(self.module.parent(reference.node), ast.Assign) and symbols.is_package(reference.name)


def _parts(node: ast.AST) -> Iterator[ast.AST]:
    """The children that have a place of their own in the text."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FormattedValue) or (
            isinstance(node, ast.FormattedValue) and child is node.format_spec
        ):
            yield from _parts(child)
        elif hasattr(child, "lineno"):
            yield child
        else:
            yield from _parts(child)
