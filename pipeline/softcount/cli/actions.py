"""How each kind of flag takes its arguments. Of a flag that is given twice, argparse's own actions keep the last."""

from argparse import Action, ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

from softcount.jobs.values import give


class Value(Action):
    """One value, or a list of them."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, values: Any, option_string: Any = None) -> None:
        give(vars(namespace), self.dest, tuple(values) if isinstance(values, list) else values)


class Switch(BooleanOptionalAction):
    """--flag or --no-flag."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, values: Any, option_string: Any = None) -> None:
        give(vars(namespace), self.dest, option_string == self.option_strings[0])


class Pairs(Action):
    """KEY=VALUE arguments, as a dict, or one keyword in their place."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, values: Any, option_string: Any = None) -> None:
        if len(values) == 1 and "=" not in values[0]:
            give(vars(namespace), self.dest, values[0])
            return
        for pair in values:
            if "=" not in pair:
                parser.error(f"{option_string} takes pairs, each as KEY=VALUE")
            name, _, value = pair.rpartition("=")
            give(vars(namespace), self.dest, {name: value})
