"""Every example on a rule's page is true."""

import os
import re
import subprocess

import pytest

from tests.projects import TARGET, assert_same_output
from tf2migrate.run.registry import all_rules

PYTHON2 = os.environ.get("TF2MIGRATE_PY2_PYTHON")
FENCE = re.compile(r"^```(python|text) (before|after|output|ok|reported)( \w+)?\n(.*?)^```$", re.M | re.S)


def blocks(rule):
    return [(kind, text) for _, kind, _, text in FENCE.findall(rule.page.read_text())]


def examples(wanted):
    found = []
    for rule in all_rules():
        listed = blocks(rule)
        for index, (kind, _) in enumerate(listed):
            if kind == wanted:
                found.append(pytest.param(rule, listed[index:], id=f"{rule.code}-{index}"))
    return pytest.mark.parametrize(("rule", "following"), found)


def befores(*stacks):
    """The `before` blocks whose fence names one of these stacks. Most name none, and are for TensorFlow 1.15."""
    fences = [(rule, *fence) for rule in all_rules() for fence in enumerate(FENCE.findall(rule.page.read_text()))]
    chosen = [
        pytest.param(text, id=f"{rule.code}-{index}")
        for rule, index, (_, kind, stack, text) in fences
        if kind == "before" and stack.strip() in stacks
    ]
    return pytest.mark.parametrize("before", chosen)


def settings_for(rule):
    return {"native": rule.stage.name == "NATIVE"}


def own_findings(program, rule):
    return [finding for finding in program.check(**settings_for(rule)) if finding.code == rule.code]


def test_codes_and_names_are_unique():
    spellings = [spelling for rule in all_rules() for spelling in (rule.code, rule.name)]
    assert len(spellings) == len(set(spellings))


@pytest.mark.parametrize("rule", all_rules(), ids=lambda rule: rule.code)
def test_rule_has_a_page(rule):
    assert rule.page.read_text().startswith(f"# {rule.code} {rule.name}\n")
    assert rule.summary
    assert rule.code < "TFM100" or "python ok\n" in rule.page.read_text()


@examples("before")
def test_before_becomes_after_and_runs(project, rule, following):
    (_, before), (kind, after), *rest = following
    assert kind == "after"
    if TARGET == "2.15" and "keras.ops" in before:
        pytest.skip("written for Keras 3")
    program = project(before)
    # A page shows the fix for the default target. On 2.15 there may be another, or none may be needed.
    assert TARGET == "2.15" or any(finding.fix for finding in own_findings(program, rule))
    program.fix(**settings_for(rule))
    assert TARGET == "2.15" or program.read() == after
    output = program.run()
    if rest and rest[0][0] == "output":
        assert_same_output(output, rest[0][1])


@pytest.mark.tf1
@befores("")
def test_before_ran_on_tf1(project, before):
    name = "box_pb2.py" if "protocol buffer compiler" in before else "main.py"  # protobuf insists on the suffix
    project({name: before}).run(name, tf1=True)


@pytest.mark.tf1
@pytest.mark.skipif(not PYTHON2, reason="needs TensorFlow 1.15 on Python 2.7: set TF2MIGRATE_PY2_PYTHON")
@befores("py2")
def test_before_ran_on_python_2(project, before):
    subprocess.run([PYTHON2, "main.py"], cwd=project(before).root, check=True)


@pytest.mark.tf1
@befores("tf2")
def test_before_that_was_written_for_tf2_runs_there(project, before):
    project(before).run()


@pytest.mark.tf1
@befores("raises")
def test_before_that_is_about_an_error_raises(project, before):
    assert "Error" in project(before).attempt().stderr


@examples("ok")
def test_ok_has_no_finding(project, rule, following):
    assert own_findings(project(following[0][1]), rule) == []


@examples("reported")
def test_reported_has_a_reason_and_no_fix(project, rule, following):
    findings = own_findings(project(following[0][1]), rule)
    assert findings
    assert all(finding.fix is None and (finding.why_no_fix or finding.note) for finding in findings)
