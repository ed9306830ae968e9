"""Turn "run this" or "ask that" into a call of whichever tool the agent offers for it."""

from __future__ import annotations

import json
import textwrap
from pathlib import Path

from .conversation import Json, Reply, Request, ToolCall

SHELLS = ("Bash", "bash", "run_shell_command", "run_terminal_command")
ASKERS = ("AskUserQuestion", "ask_user", "ask_user_question", "question", "request_user_input", "ask_question", "ask")
TOOLS = {
    "shell": (*SHELLS, "run_commands"),
    "background": SHELLS,
    "edit": ("Write", "write", "write_file", "create", "search_replace", "editor"),
    "ask": ASKERS,
    "pick": ASKERS,
    "plan": ("ExitPlanMode", "exit_plan_mode"),
    "subagent": ("Agent", "agent", "task", "invoke_agent", "spawn_subagent"),
}
VERBS = tuple(TOOLS)
CHOICES = ("Red", "Blue")
HEADERS = ("Colour", "Border", "Shadow", "Text")
MULTI_SELECT = ("multiSelect", "multi_select", "multiple")


def content(file: str) -> str:
    return "Written by the mock model.\n" * (60 if Path(file).stem == "long" else 1)


def spellings(verb: str, text: str, project: Path, tool: str) -> Json:
    """Every agent's name for each argument; `fit` keeps those that the tool declares."""
    if verb == "shell":
        return {"command": text, "commands": [text]}
    if verb == "background":
        flags = dict.fromkeys(("run_in_background", "is_background", "background"), True)
        return {"command": text, "description": "Background job", "mode": "async", **flags}
    if verb == "edit":
        paths = dict.fromkeys(("file_path", "filePath", "path"), str(project / text))
        contents = dict.fromkeys(("content", "file_text", "new_string", "new_text"), content(text))
        return {**paths, **contents, "old_string": ""}
    if verb in ("ask", "pick"):
        choices = (*CHOICES, "Green") if verb == "pick" else CHOICES
        options = [{"label": choice, "description": f"Use {choice.lower()}"} for choice in choices]
        common = {"type": "choice", "options": options, **dict.fromkeys(MULTI_SELECT, verb == "pick")}
        questions = [
            {"id": header.lower(), "question": question, "header": header, **common}
            for header, question in zip(HEADERS, text.split(" | "), strict=False)
        ]
        one: Json = {"type": "string", "enum": choices}
        field = {"type": "array", "items": one} if verb == "pick" else one
        form = {"properties": {question["id"]: {**field, "title": question["header"]} for question in questions}}
        single = {"question": text, "choices": choices, "options": choices}
        return {"questions": questions, **single, "message": text, "requestedSchema": form}
    if verb == "plan":
        return {"plan": text, "summary": text}
    kinds = {"agent_type": "general-purpose", "agent_name": "generalist"}
    if tool == "task":
        kinds["subagent_type"] = "general"
    return {"prompt": text, "description": "Scripted subagent", "name": "scripted", **kinds}


def fit(values: Json, schema: Json) -> Json:
    properties = schema.get("properties", {})
    fitted: Json = {name: "Scripted call" for name in schema.get("required", []) if name in ("description", "i")}
    for name in values.keys() & properties.keys():
        items = properties[name].get("items", {})
        fitted[name] = [fit(item, items) for item in values[name]] if "properties" in items else values[name]
    return fitted


def codex_call(verb: str, text: str, request: Request, project: Path) -> ToolCall | None:
    """Newer models reach Codex's tools through JavaScript, in a tool named exec."""
    arguments: Json | str
    if verb == "shell":  # Asking to leave the sandbox is what makes Codex show its approval dialog.
        escalate = {"sandbox_permissions": "require_escalated", "justification": "Run the scripted command?"}
        name, arguments = "exec_command", {"cmd": text, "yield_time_ms": 30000, **escalate}
    elif verb == "background":
        name, arguments = "exec_command", {"cmd": text, "yield_time_ms": 250}
    elif verb == "edit":
        added = textwrap.indent(content(text), "+")
        name, arguments = "apply_patch", f"*** Begin Patch\n*** Add File: {project / text}\n{added}*** End Patch\n"
    elif verb == "ask":  # This kind leaves the turn running.
        name, arguments = "request_user_input_async", {"questions": [{"title": text, "options": CHOICES}]}
    else:
        return None
    if name in request.tools:
        return ToolCall(name, arguments)
    return ToolCall("exec", f"text(await tools.{name}({json.dumps(arguments)}))")


def aider_text(verb: str, text: str) -> str | None:
    """Aider has no tools: it acts on the code blocks of an answer."""
    if verb == "shell":
        return f"Run this:\n\n```bash\n{text}\n```\n"
    if verb == "edit":
        return f"{text}\n```\n<<<<<<< SEARCH\n=======\n{content(text)}>>>>>>> REPLACE\n```\n"
    return None


def perform(verb: str, text: str, request: Request, project: Path) -> Reply:
    for tool in TOOLS[verb]:
        if tool in request.tools:
            return Reply(verb, text, ToolCall(tool, fit(spellings(verb, text, project, tool), request.tools[tool])))
    if verb == "plan" and "Bash" in request.tools:  # Claude Code has the tool without listing it.
        return Reply(verb, text, ToolCall("ExitPlanMode", {}))
    if verb == "plan":  # Codex has no tool for it.
        return Reply(verb, f"<proposed_plan>\n{text}\n</proposed_plan>")
    if request.tools.keys() & {"exec", "exec_command"} and (call := codex_call(verb, text, request, project)):
        return Reply(verb, text, call)
    if not request.tools and (answer := aider_text(verb, text)):
        return Reply(verb, answer)
    return Reply("no-tool", f"No tool for {verb} was offered.")
