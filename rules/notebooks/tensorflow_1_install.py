"""A notebook installs TensorFlow 1, or a version of another package that only works beside it."""

from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.packaging.notebook_pins import Pin, old_installs
from tf2migrate.rule import Editor, Finding, Fix, Module, rule


@rule("TFM602", "tensorflow-1-install")
def check(module: Module) -> Iterator[Finding]:
    for pin in old_installs(module.source):
        wanted = pin.package
        if pin.package != "tensorflow":
            message = f"{pin.words} is too old to work beside TensorFlow 2"
        else:
            message = f"{pin.words} installs TensorFlow 1, which has no build for Python 3.8 or later"
            if module.settings.target_version == "2.15":
                wanted = '"tensorflow==2.15.*"'
        yield Finding((pin.start, pin.end), message, Fix(f"install {wanted} instead", partial(replace, pin, wanted)))


def replace(pin: Pin, wanted: str, edit: Editor) -> None:
    edit.replace_range(pin.start, pin.end, wanted)
