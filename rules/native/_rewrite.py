"""Turns a module's converted text into edits."""

import re
from collections import Counter

from tf2migrate.rule import Editor


def rewrite(text: str, edit: Editor) -> None:
    """Line by line, so that the lines that stay can still be traced to the user's."""
    from difflib import SequenceMatcher
    from itertools import accumulate

    from tf2migrate.edit.fragments import comments_in

    source = edit.module.source.text
    old, new = (re.findall(r".*\n|.+", some) for some in (source, text))
    starts = list(accumulate(map(len, old), initial=0))
    lost = Counter(comments_in(source)) - Counter(comments_in(text))
    for comment in re.findall(r"TF_USE_LEGACY_KERAS.*?(#.*)", source):
        if lost.pop(comment, 0):
            edit.drop_comment(comment)
    for kind, first, last, new_first, new_last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind == "equal":
            continue
        # Comments inside a call that was rewritten go above what replaces it.
        rescued = Counter(comments_in("".join(old[first:last]))) & lost
        lost -= rescued
        margin = "".join(re.findall(r"^[ \t]*", "".join(old[first:last])))
        lines = [*(f"{margin}{comment}\n" for comment in rescued.elements()), *new[new_first:new_last]]
        edit.replace_range(starts[first], starts[last], "".join(lines))
