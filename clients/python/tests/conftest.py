"""These tests need a guard: `npx tsx scripts/with-guard.ts pytest clients/python`."""

import pytest
from shop import Shop

pytest.register_assert_rewrite("adapter_cases")


@pytest.fixture
def shop() -> Shop:
    return Shop()
