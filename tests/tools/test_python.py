import os

import pytest

from designer.chat.tools import tools_of
from designer.tools import PythonRunner, run_python_code


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("import math\nmath.gcd(12, 18)", 6),
        ("a, b = 1, 'ø'", (1, "ø")),
        ("n = 2\nn **= 5", 32),
        ("def f(n):\n    return n and n + f(n - 1)\ntotal: int = f(4)", 10),
        ("print('one'); print('two')", "one\ntwo"),
        ("from datetime import datetime\ndatetime.strptime('2026', '%Y').year", 2026),
        ("import pandas as pd\nint(pd.Series([1, 2]).sum())", 3),
        ("", None),
    ],
)
def test_the_value_of_the_last_statement_comes_back(code, value):
    assert run_python_code(code) == value


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("import os", "os cannot be imported"),
        ("1 +", "SyntaxError"),
        ("n", "NameError"),
    ],
)
def test_an_error_comes_back_as_text(code, cause):
    assert run_python_code(code).startswith("Error: ") and cause in run_python_code(code)


def test_time_and_memory_are_limited():
    assert "time limit of 0.5 s" in PythonRunner(seconds=0.5)("while True: pass")
    assert "memory limit of 200 MB" in PythonRunner(megabytes=200)("len(bytearray(2**30))")


def test_the_code_runs_in_another_process_that_has_no_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    pid, key = run_python_code("from random import _os\n_os.getpid(), _os.environ.get('OPENAI_API_KEY')")
    assert pid != os.getpid() and key is None


@pytest.mark.parametrize("tool", [run_python_code, PythonRunner(seconds=1)])
def test_a_model_can_choose_the_code_and_not_the_limits(tool):
    described = tools_of([tool])["run_python_code"]
    assert list(described.parameters["properties"]) == ["code"] and "numpy" in described.description
