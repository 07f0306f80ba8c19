import os
from unittest import mock

import pytest

from postern_dev.harness import postern


@pytest.fixture
def worlds_environment(world):
    """Gives the world's environment to clients that run in this process."""
    with mock.patch.dict(os.environ, world.env, POSTERN=postern(), no_proxy="*", clear=True):
        yield
