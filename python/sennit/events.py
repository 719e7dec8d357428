"""The events that `IR.stream` and `IR.astream` yield. `Event` is the union of their classes."""

from ._driver.events import Event, Failure, Result, Retry, Text, ToolCall, ToolResult

__all__ = ["Event", "Failure", "Result", "Retry", "Text", "ToolCall", "ToolResult"]
