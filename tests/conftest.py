import os

import pytest
from hypothesis import HealthCheck, settings
from stand_in import StandIn

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# JAX reads these when it first computes. The tests of `shard_map` need several devices.
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=4"


@pytest.fixture
def server():
    with StandIn() as running:
        yield running


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Journals and outputs land there. No test may reach a real provider."""
    monkeypatch.chdir(tmp_path)
    for name in ("OPENAI", "ANTHROPIC"):
        monkeypatch.delenv(f"{name}_API_KEY", raising=False)
        monkeypatch.delenv(f"{name}_API_BASE", raising=False)
        monkeypatch.delenv(f"{name}_BASE_URL", raising=False)
        monkeypatch.delenv(f"{name}_CUSTOM_HEADERS", raising=False)
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
