"""Teach a chat template to write the tool calls of earlier turns.

SmolLM3's template offers tools, and leaves the model's own calls out of the conversation.
llama-server learns the form of a call from the template, so it would return each call as text.
The template also writes a tool's result as if the user had said it.
"""

from functools import partial
from pathlib import Path

from . import cache, weights

END_OF_ANSWER = r"""{{- content.lstrip("\n") + "<|im_end|>\n" -}}"""
END_WITH_CALLS = r"""{{- content.lstrip("\n") -}}
{%- for call in message.tool_calls or [] -%}
    {{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' -}}
    {{- call.function.arguments | tojson -}}
    {{- '}\n</tool_call>' -}}
{%- endfor -%}
{{- "<|im_end|>\n" -}}"""

TOOL_RESULT = r'"<|im_start|>" + "user\n"  + content'
MARKED_RESULT = r'"<|im_start|>user\n<tool_response>\n" + content + "\n</tool_response>"'


def with_tool_calls(model: weights.Model) -> Path:
    """Return the file of the mended template, which is made if need be."""
    return cache.get(f"{model.name}-tools.jinja", partial(_write, model))


def _write(model: weights.Model, target: Path) -> None:
    from gguf import GGUFReader

    field = GGUFReader(weights.gguf_file(model)).fields["tokenizer.chat_template"]
    template = field.contents()
    for old, new in ((END_OF_ANSWER, END_WITH_CALLS), (TOOL_RESULT, MARKED_RESULT)):
        if old not in template:
            raise RuntimeError(f"the chat template of {model.name} has changed: it lacks {old}")
        template = template.replace(old, new)
    target.write_text(template, encoding="utf-8")
