"""DSPy, set up as it does best on a small model behind an OpenAI-compatible server."""

import os
from typing import Any

import dspy


def connect(model: str, **settings: Any) -> Any:
    """Points DSPy at OPENAI_BASE_URL, and returns its handle on the model.

    DSPy sends `response_format` only to a provider that is declared to take schemas.
    """
    lm15 = dspy.lm15
    access = lm15.AccessPolicy("bench", base_url=os.environ["OPENAI_BASE_URL"])
    provider = lm15.ProviderDefinition.chat(access, compat=lm15.OpenAIChatCompat())
    lm15.register_provider(provider, supports=lm15.ModelSupport(response_schema=True), replace=True)
    _provider_name, _, model_name = model.partition("/")
    lm = dspy.LM(f"bench/{model_name}", api_key="none", **settings)
    dspy.configure(lm=lm, adapter=dspy.JSONAdapter())
    return lm


def classifier(prompt: str, intents: tuple[str, ...]) -> Any:
    """Returns DSPy's program for the task.

    The intent is plain text: with a `Literal` output, the small model gives every row one label.
    """
    intent = dspy.OutputField(desc="one of: " + ", ".join(intents))
    fields = {"text": (str, dspy.InputField()), "intent": (str, intent)}
    return dspy.Predict(dspy.Signature(fields, prompt))
