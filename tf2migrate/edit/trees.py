"""New code as LibCST trees, which get their commas, keywords and parentheses from their structure.

Loading LibCST takes longer than checking a file, so rules import this module inside their fixes.
"""

from __future__ import annotations

import ast

import libcst as cst

from tf2migrate.edit import fragments

Tree = cst.BaseExpression
_TIGHT = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))
_LOOSE = (cst.IfExp, cst.Lambda, cst.NamedExpr, cst.BooleanOperation, cst.Comparison, cst.UnaryOperation, cst.Tuple)


def parsed(code: str | Tree) -> Tree:
    return fragments.parse_expression(code) if isinstance(code, str) else code


def call(function: str | Tree, *arguments: str | Tree | cst.Arg) -> cst.Call:
    return cst.Call(
        parsed(function), [each if isinstance(each, cst.Arg) else cst.Arg(parsed(each)) for each in arguments]
    )


def keyword(name: str, value: str | Tree) -> cst.Arg:
    return cst.Arg(parsed(value), cst.Name(name), _TIGHT)


def starred(value: Tree) -> cst.Arg:
    return cst.Arg(value, star="*")


def member(owner: Tree, name: str) -> cst.Attribute:
    return cst.Attribute(grouped(owner), cst.Name(name))


def item(whole: Tree, index: int) -> cst.Subscript:
    return cst.Subscript(whole, [cst.SubscriptElement(cst.Index(cst.Integer(str(index))))])


def listed(*items: str | Tree) -> cst.List:
    return cst.List([cst.Element(parsed(each)) for each in items])


def added(left: Tree, right: Tree) -> cst.BinaryOperation:
    return cst.BinaryOperation(grouped(left), cst.Add(), right)


def thunk(body: Tree) -> cst.Lambda:
    return cst.Lambda(cst.Parameters(), body)


def choice(test: Tree, if_true: Tree, if_false: Tree) -> cst.IfExp:
    body, orelse = [in_parentheses(each) if isinstance(each, _LOOSE[:3]) else each for each in (if_true, if_false)]
    return cst.IfExp(test, body, orelse)


def assignment(name: str, value: Tree) -> cst.Assign:
    return cst.Assign([cst.AssignTarget(cst.Name(name))], value)


def grouped(tree: Tree) -> Tree:
    """Fit to be an operand."""
    return in_parentheses(tree) if isinstance(tree, _LOOSE) else tree


def in_parentheses(tree: Tree) -> Tree:
    return tree if tree.lpar else tree.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


def kept(node: ast.expr) -> cst.Name:
    """Stands for code that stays where it is, in a tree that `Editor.replace` puts around it.

    It is neither parsed nor printed, so other fixes can edit it in the same pass.
    """
    return cst.Name(fragments.stand_in(node))
