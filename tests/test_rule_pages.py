"""Every example on a rule's page is true."""

import re

import pytest

from tests.projects import assert_same_output
from tf2migrate.run.registry import all_rules

FENCE = re.compile(r"^```(python|text) (before|after|output|ok|reported)\n(.*?)^```$", re.M | re.S)


def blocks(rule):
    return [(kind, text) for _, kind, text in FENCE.findall(rule.page.read_text() if rule.page.exists() else "")]


def examples(wanted):
    found = []
    for rule in all_rules():
        listed = blocks(rule)
        for index, (kind, _) in enumerate(listed):
            if kind == wanted:
                found.append(pytest.param(rule, listed[index:], id=f"{rule.code}-{index}"))
    return pytest.mark.parametrize(("rule", "following"), found)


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


@examples("before")
def test_before_becomes_after_and_runs(project, rule, following):
    (_, before), (kind, after), *rest = following
    assert kind == "after"
    program = project(before)
    assert any(finding.fix for finding in own_findings(program, rule))
    program.fix(**settings_for(rule))
    assert program.read() == after
    output = program.run()
    if rest and rest[0][0] == "output":
        assert_same_output(output, rest[0][1])


@examples("ok")
def test_ok_has_no_finding(project, rule, following):
    assert own_findings(project(following[0][1]), rule) == []


@examples("reported")
def test_reported_has_a_reason_and_no_fix(project, rule, following):
    findings = own_findings(project(following[0][1]), rule)
    assert findings
    assert all(finding.fix is None and (finding.why_no_fix or finding.note) for finding in findings)
