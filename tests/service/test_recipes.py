"""The recipes in the manual run, and their own assertions hold."""

import re
from pathlib import Path

import pytest

PREAMBLE, *RECIPES = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/recipes.md").read_text(), re.S
)


@pytest.mark.parametrize("recipe", RECIPES, ids=range(len(RECIPES)))
def test_a_recipe(api, recipe):
    assert "assert " in recipe
    exec(PREAMBLE + recipe, {"URL": str(api.base_url)})
