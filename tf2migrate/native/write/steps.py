"""Writes the step functions, and the calls that take the place of each run."""

from __future__ import annotations

import ast
from typing import Any

from tf2migrate.native.plan.slices import Slice, is_op
from tf2migrate.native.plan.staging import is_structure, step_update
from tf2migrate.native.plan.step_function import Group, StepFunction
from tf2migrate.native.record.trace import Blocked, Frame, Gradient, Step
from tf2migrate.native.record.values import (
    Const,
    Instance,
    Map,
    Seq,
    Tensor,
    Value,
    Variable,
    ancestors,
    holds,
    is_deferred,
    leaves,
    tensors_in,
)
from tf2migrate.native.tf.ops import is_path
from tf2migrate.native.write.speller import Speller
from tf2migrate.native.write.writer import AROUND_DEF, Lines, Side, Writer, has_code

_TO_NUMPY = [
    "def {name}(tensors):",
    "{indent}return {tf}.nest.map_structure(lambda t: t if t is None else t.numpy(), tensors)",
]


class ModuleWriter(Writer):
    def __init__(self, speller: Speller) -> None:
        super().__init__(speller)
        speller.run_text = self.run
        self._free_names: set[str] = set()

    def write(self) -> str:
        body = self.module.tree.body
        lines = self.block(body)
        imports = [n for n in body if isinstance(n, ast.Import | ast.ImportFrom)]
        leading = [
            n
            for n in imports
            if all(isinstance(e, ast.Import | ast.ImportFrom | ast.Expr | ast.Assign) for e in body[: body.index(n)])
        ]
        new = list(self.speller.imports)
        if "to_numpy" in self.speller.helpers:
            names = {"name": self.speller.helpers["to_numpy"], "indent": self.unit, "tf": self.speller.tf}
            new += [AROUND_DEF, *(line.format(**names) for line in _TO_NUMPY), AROUND_DEF]
        if not new:
            return self.finished(lines)
        self._commented.clear()
        first_use = min(
            (
                r.node.lineno
                for r in self.module.references("tensorflow")
                if not isinstance(r.node, ast.alias) and self.module.statement(r.node) not in self.plan.trace.erased
            ),
            default=10**9,
        )
        leading = [node for node in leading if node.lineno < first_use] or leading[:1]
        count = body.index(leading[-1]) + 1 if leading else int(ast.get_docstring(self.module.tree) is not None)
        return self.finished([*self.block(body[:count]), *new, *self.block(body[count:])])

    def definition(self, item: StepFunction | Group) -> Lines:
        if isinstance(item, Group):
            body = [line for unit in item.units for line in self.statement(unit.node, Side.TRACED)]
            result = [f"return {', '.join(item.outputs)}"] if item.outputs else []
            return [f"def {item.name}({', '.join(item.inputs)}):", *self.indented(_returning(body, result))]
        specs = [f"{self.speller.tf}.data.IteratorSpec({name}.element_spec)" for name in item.iterators]
        specs += [self.speller.paths.path(p, item.host, p.node, _end_time(item.position)) for p in item.parameters]
        summary = item.first.run.summary if item.first.run else None
        specs += [f"{self.speller.tf}.TensorSpec([], {self.speller.tf}.int64)"] * bool(summary)
        signature = f"(input_signature=[{', '.join(specs)}])" if specs else ""
        parameters = [*item.iterators, *(p.name + (f"={p.default}" if p.default else "") for p in item.parameters)]
        if summary:
            parameters.append(
                self.speller.fresh("summary_step", "summary_step") + "=0" * any("=" in p for p in parameters)
            )
        header = [f"@{self.speller.tf}.function{signature}", f"def {item.name}({', '.join(parameters)}):"]
        self._free_names = set()
        body = self.body(item)
        if summary:
            writer = self.speller.agreed(
                item.first.node,
                (
                    self.speller.path(s.run.summary[0], s.last.frame, s.node)
                    for s in item.slices
                    if s.run and s.run.summary
                ),
            )
            body = [f"with {writer}.as_default(step={self.speller.helpers['summary_step']}):", *self.indented(body)]
        return [*header, *self.indented(body)]

    def local(self, *wishes: str) -> str:
        """A name for use inside one step function."""
        names = (*wishes, *(f"{wishes[0]}_{count}" for count in range(2, 100)))
        taken = {*self._free_names, *self.plan.state_names.values(), *map(str, self.plan.renamed.values())}
        taken.update(self.plan.parameter_reads.values(), *(group.outputs for group in self.plan.groups))
        name = next(n for n in names if n not in taken and not self.module.is_bound(n))
        self._free_names.add(name)
        return name

    def body(self, function: StepFunction) -> Lines:
        speller, gradients = self.speller, function.gradients
        taped = [line for item in function.taped for line in self.item(function, item, {})]
        tape = self.local("tape") if gradients else ""
        targets = {}
        for gradient in gradients.values():
            target = speller.text(gradient.target_node)
            if not is_path(gradient.target_node):
                taped += self.flush(
                    f"{(name := self.local('loss', 'objective', 'minimized'))} = {target}",
                    self.margin(gradient.step.node),
                )
                target = name
            targets[gradient] = target
        if gradients and not has_code(taped):
            raise Blocked(function.first.node, "a loss is a variable or a constant, so that there is nothing to record")
        persistent = "persistent=True" * (len(gradients) > 1)
        lines = [f"with {speller.tf}.GradientTape({persistent}) as {tape}:", *self.indented(taped)] if gradients else []
        computed: dict[ast.AST, str] = {}
        before: dict[Step, Lines] = {}
        for unit, gradient in gradients.items():
            before[unit] = self.gradient(function, gradient, tape, targets[gradient], computed)
        for item in function.untaped:
            lines += [*before.pop(item, []), *self.item(function, item, computed)]  # type: ignore[arg-type]
        for unit in before:
            lines += [*self.leading(unit.node, moved=True), *before[unit]]
        for unit in function.updates:
            lines += self.item(function, unit, computed)
        result = self.result(function.first, function.host)
        return _returning(
            lines, self.flush(f"return {result}", self.margin(function.first.fetch.step.node)) if result else []
        )

    def gradient(
        self, function: StepFunction, gradient: Gradient, tape: str, target: str, computed: dict[ast.AST, str]
    ) -> Lines:
        """The lines that come before the statement. What stands for the call itself goes into `computed`."""
        speller, lines = self.speller, []
        prefix = f"{target.rpartition('.')[2]}_" if len(function.gradients) > 1 and target.isidentifier() else ""
        in_layers = [variable for variable in gradient.variables if variable.layer]
        needs_plain = in_layers and gradient.optimizer and not gradient.optimizer.is_keras
        if gradient.variables_node is not None:
            variables = speller.text(gradient.variables_node)
            variables = f"[{variables}]" if gradient.single else variables
        else:
            found = [speller.paths.find(variable, function.host) for variable in gradient.variables]
            certain = all(
                v.region == function.host.region or gradient.step.frame.region[: len(v.region)] == v.region
                for v in gradient.variables
            )
            reached = ancestors([gradient.target])
            # The tape also watches the weights of a frozen Keras layer.
            has_frozen = any(
                isinstance(v, Variable) and v.layer and not v.trainable and "moving" not in v.attribute for v in reached
            )
            if has_frozen and not certain:
                raise Blocked(gradient.node, "this trains variables that can't be listed, beside a frozen layer")
            is_short = len(found) <= 4 and not in_layers
            if (
                gradient.kind == "minimize"
                and not has_frozen
                and (needs_plain or None in found or not certain or (not is_short and len(function.gradients) == 1))
            ):
                variables, needs_plain = f"{tape}.watched_variables()", False
            else:
                variables = speller.variables(gradient.variables, function.host, gradient.node)
        if needs_plain:
            if len(in_layers) < len(gradient.variables):
                raise Blocked(
                    gradient.node, "a compat.v1 optimizer is given both plain variables and a layer's weights"
                )
            variables = f"[v.value for v in {variables}]"
        if not variables.isidentifier() and gradient.kind != "list":
            name = self.local(prefix + "variables", prefix + "trained")
            lines += self.flush(f"{name} = {variables}", self.margin(gradient.step.node))
            variables = name
        slopes = f"{tape}.gradient({target}, {variables})"
        if gradient.kind == "minimize":
            name = self.local(prefix + "gradients", prefix + "grads")
            lines.append(f"{name} = {slopes}")
            slopes = name
        pairs = f"zip({slopes}, {variables})"
        computed[gradient.node] = {"list": slopes, "pairs": f"list({pairs})", "minimize": pairs}[gradient.kind]
        return lines

    def item(self, function: StepFunction, item: Step | Group, computed: dict[ast.AST, str]) -> Lines:
        speller = self.speller
        if isinstance(item, Group):
            home = function.members[item][0].frame
            name = self.reach(home, item.name, item, function.host, function.first.node)
            return [f"{', '.join(item.outputs)} = " * bool(item.outputs) + f"{name}({', '.join(item.inputs)})"]
        if is_structure(item) and any(holds(binding.value, is_op) for binding in item.writes):
            return self.comments(item.node) if item.frame.module is self.module else []
        outer, speller.overrides = speller.overrides, speller.overrides | computed
        try:
            if item.node in self.plan.trace.metric_pairs:
                return self.metric(function.first, item)
            call = step_update(self.plan, item)
            return self.update(item, call, computed) if call else self.statement(item.node, Side.TRACED)
        finally:
            speller.overrides = outer

    def update(self, unit: Step, call: ast.AST, computed: dict[ast.AST, str]) -> Lines:
        speller, update = self.speller, self.plan.trace.updates[call]
        pairs = speller.text(update.pairs) if update.pairs else computed[call]
        optimizer = speller.text(update.receiver)
        assigns_rate = update.rate is not None and update.optimizer.is_keras
        lines = [f"{optimizer}.learning_rate = {speller.pieces(update.rate or [])}"] if assigns_rate else []
        if update.rate is not None and update.optimizer.rate_variable:
            lines = [speller.pieces([update.optimizer.rate_variable, ".assign(", *update.rate, ")"])]
        is_first = self.trailing(unit.node) and (unit.node, "trailing") not in self._commented
        self._commented.add((unit.node, "trailing"))  # type: ignore[arg-type]
        lines.append(f"{optimizer}.apply_gradients({pairs})" + (self.trailing(unit.node) if is_first else ""))
        lines += [f"{speller.text(update.global_step)}.assign_add(1)"] if update.global_step else []
        return [
            *self.leading(unit.node, moved=True),
            *(part for line in lines for part in self.flush(line, self.margin(unit.node))),
        ]

    def metric(self, found: Slice, unit: Step) -> Lines:
        node: Any = unit.node
        value, update = map(self.speller.text, node.targets[0].elts)
        made = [tensor for tensor in unit.tensors if tensor.op.startswith("metric")]
        state = self.speller.state_name(self.plan.sites[node.value][0])
        lines = [f"{value} = {state}.result()"] * (made[0] in found.required)
        lines += (
            self.flush(f"{update} = {self.speller.text(node.value)}", self.margin(node))
            if made[1] in found.required
            else []
        )
        return [*self.comments(node), *lines]

    def reach(self, home: Frame, name: str, item: Any, user: Frame, at: ast.AST, owner: str | None = None) -> str:
        position = next(node for node, items in self.plan.after.items() if item in items)
        step = next(step for step in self.plan.trace.steps if step.node is position)
        if owner and home.instance and not user.sees(home):
            self.speller.paths.export(home, name, step)
            return f"{owner}.{name}"
        found = self.speller.paths.named(home, name, user, step, True)
        if found is None:
            raise Blocked(
                at, "the graph is built in one function and run in another, and there is no way to hand its steps over"
            )
        return found

    def result(self, found: Slice, host: Frame | None) -> str:
        """The fetches, written in the step function's scope, or where they are if `host` is None."""
        if found.run is None:
            return ", ".join(map(self.plan.local, found.unused))
        run, speller = found.run, self.speller
        elsewhere = (
            Speller(self.plan, speller.paths, run.step.frame.module)
            if run.step.frame.module is not self.module
            else speller
        )
        overrides: dict[ast.AST, str] = {}
        pending: list[ast.AST] = [run.fetch]
        for node in pending:
            is_local = any(read.node is node for read in (*found.fetch.computed, *found.fetch.placeholders))
            if node in found.omitted or is_local:
                continue
            if node in found.listings:
                overrides[node] = self.listing(found.listings[node], node, host or run.step.frame)
            elif (
                host
                and isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
                and is_path(node)
                and not elsewhere.module.qualname(node)
            ):
                overrides |= self.captured(found, node, host)
            else:
                pending += ast.iter_child_nodes(node)
        if host and any(tensor.layer for tensor in tensors_in(run.values[run.fetch]) if isinstance(tensor, Variable)):
            raise Blocked(run.node, "this fetches a layer's weights together with computed tensors")
        if not isinstance(run.fetch, ast.List | ast.Tuple):
            return (
                ""
                if run.fetch in found.omitted or (is_op(run.values[run.fetch]) and is_path(run.fetch))
                else elsewhere.with_overrides(overrides, [run.fetch])
            )
        parts = [elsewhere.with_overrides(overrides, [part]) for part in run.fetch.elts if part not in found.omitted]
        if host and (self.is_flat(found) or not parts) and (len(parts) != 1 or any(found.omitted.values())):
            return ", ".join(parts)
        return (
            f"[{', '.join(parts)}]"
            if isinstance(run.fetch, ast.List) or found.omitted
            else elsewhere.with_overrides(overrides, [run.fetch])
        )

    def captured(self, found: Slice, node: ast.expr, host: Frame) -> dict[ast.AST, str]:
        """A name in the fetches has to mean the same in the step function."""
        names = [part for part in ast.walk(node) if isinstance(part, ast.Name)]
        bindings = [read.binding for read in found.fetch.captured if read.node in names and read.binding]
        named = self.speller.paths.named
        visible = (isinstance(b.space, Frame) and named(b.space, b.name, host, None, False) == b.name for b in bindings)
        if all(visible):
            return {}
        value = found.run.values.get(node) if found.run else None
        if isinstance(value, Tensor):
            return {node: self.speller.path(value, host, node)}
        raise Blocked(
            node, "this is fetched together with the graph's tensors, and isn't visible where those are built"
        )

    def listing(self, value: Value, at: ast.AST, host: Frame) -> str:
        if is_op(value):
            return "None"
        if isinstance(value, Seq) and value.exact:
            items = [self.listing(item, at, host) for item in value.items]
            return f"[{', '.join(items)}]" if value.kind is list else f"({', '.join(items)}{',' * (len(items) == 1)})"
        if isinstance(value, Map) and value.exact:
            pairs = zip(value.keys, value.items, strict=True)
            return "{" + ", ".join(f"{key.value!r}: {self.listing(item, at, host)}" for key, item in pairs) + "}"  # type: ignore[attr-defined]
        if isinstance(value, Tensor) and not is_deferred(value):
            return self.speller.path(value, host, at)
        if isinstance(value, Tensor) and value.binding:
            return self.plan.local(value.binding)
        raise Blocked(at, "this holds ops together with tensors that have no names")

    def is_flat(self, found: Slice) -> bool:
        """Whether the fetches are a row of single tensors."""
        assert found.run is not None
        fetch = found.run.fetch
        if not isinstance(fetch, ast.List | ast.Tuple):
            value = found.run.values[fetch]
            return isinstance(value, Seq) and value.kind is list and all(map(_is_single, value.items))
        return all(_is_single(found.run.values.get(part)) for part in fetch.elts if part not in found.omitted)

    def run(self, node: ast.AST) -> str:
        return self.speller.agreed(node, map(self._run, self.plan.runs[node]))

    def _run(self, found: Slice) -> str:
        run, function = found.run, found.function
        assert run is not None
        statement, value = run.step.node, run.values[run.fetch]
        text = self.call(found, function) if function else self.result(found, None)
        if (isinstance(statement, ast.Expr) and statement.value is run.node) or is_op(value):
            return text
        row = [part for part in getattr(run.fetch, "elts", ()) if part not in found.omitted]
        if found.omitted and not row:
            return text
        if _is_single(value) or (found.omitted and len(row) == 1 and self.is_flat(found)):
            return (
                f"{text}.numpy()"
                if function or isinstance(run.fetch, ast.Call | ast.Name | ast.Attribute | ast.Subscript)
                else f"({text}).numpy()"
            )
        if self.is_flat(found) and not function and isinstance(run.fetch, ast.List) and all(map(is_path, row)):
            return "[" + ", ".join(f"{self.speller.text(part)}.numpy()" for part in row) + "]"
        if self.is_flat(found):
            converted = f"t.numpy() for t in {text}"
            is_unpacked = (
                isinstance(statement, ast.Assign)
                and statement.value is run.node
                and isinstance(statement.targets[0], ast.Tuple)
            )
            return f"tuple({converted})" if isinstance(run.fetch, ast.Tuple) and not is_unpacked else f"[{converted}]"
        return f"{self.speller.fresh('to_numpy', 'to_numpy')}({text})" + "[0]" * (bool(found.omitted) and len(row) == 1)

    def call(self, found: Slice, function: StepFunction) -> str:
        run, speller = found.run, self.speller
        assert run is not None
        home = found.last.frame
        owners = [n for n, v in run.values.items() if isinstance(v, Instance) and v is home.instance and is_path(n)]
        name = self.reach(
            home, function.name, function, run.step.frame, run.node, speller.text(owners[0]) if owners else None
        )
        feed = run.feed
        number = (
            [f"{speller.fresh('summary_step', 'summary_step')}={speller.pieces([run.summary[1] or '0'])}"]
            if run.summary
            else []
        )
        if feed is None:
            return f"{name}({', '.join([*function.iterators, *number])})"
        if not isinstance(feed, ast.Dict) or None in feed.keys or len(feed.keys) != len(run.fed):
            return f"{name}({', '.join([*function.iterators, f'**{speller.text(feed)}', *number])})"
        wanted = [parameter.name for parameter in function.parameters]
        given = {key.name: node for key, node in zip(run.fed, feed.values, strict=True) if key.name in wanted}  # type: ignore[attr-defined]
        calls = [name for name, node in given.items() if any(isinstance(part, ast.Call) for part in ast.walk(node))]
        in_order = list(given) == wanted[: len(given)] or (not calls and set(given) == set(wanted[: len(given)]))
        arguments = function.iterators
        for key in wanted[: len(given)] if in_order else given:
            in_order &= not isinstance(given[key], ast.Constant) or len(given) == 1
            arguments.append(f"{key}=" * (not in_order) + self.fed(found, key, given[key]))
        return speller.bracketed(f"{name}(", [*arguments, *number], ")")

    def fed(self, found: Slice, name: str, node: ast.expr) -> str:
        """An input signature converts arrays to its dtype, but refuses Python floats as integers, and 1 as True."""
        assert found.run is not None
        dtype, value = next(
            (key.dtype or "", item) for key, item in found.run.fed.items() if getattr(key, "name", "") == name
        )
        kinds = {type(leaf.value) for leaf in leaves(value) if isinstance(leaf, Const)}
        refused = (dtype == "bool" and kinds & {int, float}) or ("int" in dtype and kinds & {float, bool})
        return self.speller.pieces(["{tf}.cast(", node, f", {{tf}}.{dtype})"] if refused else [node])


def _is_single(value: Value | None) -> bool:
    return isinstance(value, Tensor) and value.form == "tensor"


def _end_time(step: Step) -> int:
    return max(inner.time for inner in step.walk()) + 1


def _returning(body: Lines, result: Lines) -> Lines:
    return [*body, *result] if has_code([*body, *result]) else [*body, "pass"]
