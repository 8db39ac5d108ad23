"""Makes a question's call from within a test, and fails with the answer. See ../src/oracle.rs."""

from __future__ import annotations

import ast
import functools
import importlib
import sys
from types import ModuleType
from typing import Any


def module_of(file: str) -> ModuleType:
    for module in list(sys.modules.values()):
        path = getattr(module, "__file__", None)
        if isinstance(path, str) and path.endswith("/" + file) and "site-packages" not in path:
            return module
    name = file.removeprefix("src/").removesuffix(".py").removesuffix("/__init__")
    return importlib.import_module(name.replace("/", "."))


def arguments_of(call: ast.Call) -> tuple[list[Any], dict[Any, Any]]:
    positional = [ast.literal_eval(argument) for argument in call.args]
    return positional, {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}


def answer_to(question: dict[str, Any]) -> str:
    """Raises if the call is no plain source, alters an argument, or gives what no answer can spell."""
    call = ast.parse(question["call"], mode="eval").body
    assert isinstance(call, ast.Call)
    function: Any = functools.reduce(getattr, ast.unparse(call.func).split("."), module_of(question["file"]))
    positional, named = arguments_of(call)
    try:
        value = function(*positional, **named)
    except Exception as error:
        return type(error).__name__
    assert (positional, named) == arguments_of(call)
    assert repr(value) in question["answers"] or ast.literal_eval(repr(value)) == value
    return repr(value)


def fail_with_answer(question: dict[str, Any], marker: str) -> None:
    raise RuntimeError(marker + answer_to(question) + marker)
