"""A small coding agent for any model that LiteLLM can call with tools."""

import asyncio
import base64
import json
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmark.agents import credentials, tools
from benchmark.agents.adapters import Job
from benchmark.agents.agent import AgentFailed, AgentStopped
from benchmark.agents.conversation import Conversation
from benchmark.agents.log import EventLog
from benchmark.agents.options import RUN_BUDGET_USD, Options
from benchmark.agents.places import Place, Venue, trial
from benchmark.faults import BadInput, OverBudget, PlatformFault
from benchmark.llm.budget import LocalBudget, Usage
from benchmark.llm.client import Model, Reply
from benchmark.llm.endpoints import endpoint_key
from benchmark.llm.faults import ContextOverflow, EmptyReplies, ModelFault, ModelNotReady, RequestRejected
from benchmark.llm.library import litellm
from benchmark.llm.options import ModelOptions

ROLE = (
    "You are a coding agent, working alone through tools. Nobody will answer a question. Keep calling tools until "
    "the work is done and checked; a reply without a tool call ends the run. Write a large file in several parts."
)
CUT_OFF = "Your reply was cut off at the length limit. Go on, in smaller steps."
BLIND = "[not shown: this model cannot see pictures]"
REFUSES_PICTURES = re.compile(r"image|vision|multi-?modal", re.IGNORECASE)
MOST_CALLS = 500
MOST_REPLY_TOKENS, REPLY_TOKENS_IF_UNLISTED = 32_000, 8192
REPLY_SECONDS = 900
# Anthropic caches only what is marked.
CACHE_MARKS = [{"location": "message", "role": "system"}, {"location": "message", "index": -1}]
SPENT_FILE = "spent_usd.txt"


class _FolderBudget(LocalBudget):
    """Remembers what was spent, also on runs that were killed and done again."""

    def __init__(self, cap_usd: float | None, file: Path) -> None:
        super().__init__(cap_usd, sum(map(float, file.read_text().split())) if file.exists() else 0)
        self._file = file

    def settle(self, reserved_usd: float, usd: float) -> None:
        super().settle(reserved_usd, usd)
        if usd:
            with self._file.open("a") as file:
                file.write(f"{usd:.6f}\n")


class BuiltinAgent:
    name = "Anchorboard agent"
    program = ""
    log_name = "builtin_events.jsonl"
    # Each call and each command has a limit of its own.
    idle_seconds: float | None = None
    most_seconds: float = 3 * 3600

    def __init__(self, options: Options, venue: Venue, out: Path, runs: int) -> None:
        if options.cli_version:
            raise BadInput("--cli-version needs a --cli.")
        self.version = version("anchorboard")
        self.variables = credentials.named_variables(options)
        self.secrets = credentials.secrets_in(self.variables)
        self._max_tokens = options.max_tokens or _longest_reply(options.model)
        self._budget = budget = _FolderBudget(options.budget, out / SPENT_FILE)
        self._model = ModelOptions(
            options.model,
            options.api_base,
            endpoint_key(),
            options.effort,
            options.price,
            timeout_seconds=REPLY_SECONDS,
        )
        model = Model(self._model, budget)
        # A model of the operator's own can go without a price.
        if options.budget is None and (model.price or not options.api_base):
            budget.cap_usd = budget.spent_usd + RUN_BUDGET_USD * runs
        try:
            model.check()
        except ModelNotReady as error:
            raise BadInput(f"{error}{' Use --price IN,OUT.' * ('price' in str(error))}") from error
        venue.prepare(None, "")
        if trial(venue, "command -v timeout")[0]:
            raise BadInput(f"There is no `timeout` program {venue.where}. Install GNU coreutils there.")

    def work(self, job: Job, place: Place, log: EventLog) -> None:
        system_prompt = f"{ROLE}\n\n{job.system_prompt}"
        start = {"model": job.model, "version": self.version, "cwd": job.workspace}
        log.write({"type": "agent.start", **start, "system_prompt": system_prompt, "prompt": job.description})
        conversation = Conversation(system_prompt, job.description)
        session = _Session(Model(self._model, self._budget), self._max_tokens, conversation, place, log)
        try:
            asyncio.run(session.run())
        except OverBudget as error:
            raise PlatformFault(f"{error} Allow more with --budget.") from error
        except ModelFault as error:
            raise AgentFailed(str(error)) from error
        log.write({"type": "agent.finish"})


def _longest_reply(model: str) -> int:
    listed = litellm.model_cost.get(model) or litellm.model_cost.get(model.partition("/")[2]) or {}
    return min(int(listed.get("max_output_tokens") or REPLY_TOKENS_IF_UNLISTED), MOST_REPLY_TOKENS)


class _Session:
    def __init__(self, model: Model, max_tokens: int, conversation: Conversation, place: Place, log: EventLog) -> None:
        self._model, self._conversation, self._place, self._log = model, conversation, place, log
        self._can_see = True
        name = model.options.name
        self._reply_tokens = max_tokens
        self._parameters: dict[str, Any] = {"may_be_empty": True}
        self._parameters["tools"] = [tools.describe(tool) for tool in tools.TOOLS.values()]
        if "claude" in name.lower() and not name.startswith("openai/"):
            self._parameters["cache_control_injection_points"] = CACHE_MARKS

    async def run(self) -> None:
        for _ in range(MOST_CALLS):
            reply = await self._ask()
            usage = reply.usage
            tokens = {
                "prompt": usage.input_tokens,
                "cache_read": usage.cache_read_tokens,
                "cache_write": usage.cache_write_tokens,
                "output": usage.output_tokens,
            }
            said = {"text": reply.text, "reasoning": reply.message.get("reasoning_content")}
            self._log.write({"type": "agent.reply", **said, "tokens": tokens, "cost_usd": usage.cost_usd})
            calls = reply.message.get("tool_calls")
            if calls or reply.text.strip():
                self._conversation.messages.append(reply.message)
            if calls:
                self._use_tools(calls)
            elif reply.is_cut_off:
                self._conversation.messages.append({"role": "user", "content": CUT_OFF})
            else:
                return
        raise AgentStopped(f"Stopped at the limit of {MOST_CALLS} model calls.")

    async def _ask(self) -> Reply:
        conversation = self._conversation
        self._model.usage = Usage()
        while True:
            try:
                return await self._model.complete(conversation.messages, self._reply_tokens, **self._parameters)
            except EmptyReplies:
                # Some models have nothing to say once their work is done.
                return Reply("", False, self._model.usage, {})
            except ContextOverflow as error:
                if not conversation.shorten():
                    raise AgentStopped(str(error)) from error
                self._log.write({"type": "agent.notice", "text": "Older results were shortened to fit the context"})
            except RequestRejected as error:
                if not (conversation.has_pictures and REFUSES_PICTURES.search(self._without_name(error))):
                    raise
                self._can_see = False
                conversation.drop_pictures(keep=0, note=BLIND)
                self._log.write({"type": "agent.notice", "text": "The model takes no pictures", "detail": str(error)})

    def _without_name(self, error: Exception) -> str:
        return str(error).replace(self._model.options.name, "")

    def _use_tools(self, calls: list[dict[str, Any]]) -> None:
        results = [self._use_tool(call) for call in calls]
        pictures = [result for result in results if result.jpeg]
        for picture in pictures:
            self._conversation.add_picture(picture.text, picture.jpeg)
        self._conversation.limit_pictures(len(pictures))

    def _use_tool(self, call: dict[str, Any]) -> tools.Result:
        function = call["function"]
        try:
            arguments, problem = json.loads(function["arguments"]), ""
        except (ValueError, RecursionError) as error:
            arguments, problem = function["arguments"], f"The arguments are cut off or not valid JSON: {error}."
            # Some providers refuse a conversation that holds such a call.
            function["arguments"] = "{}"
        self._log.write({"type": "agent.call", "id": call["id"], "tool": function["name"], "arguments": arguments})
        if problem:
            result = tools.Result(problem, failed=True)
        elif function["name"] == tools.ViewImage.name and not self._can_see:
            result = tools.Result(BLIND, failed=True)
        else:
            result = tools.use(self._place, function["name"], arguments)
        outcome = {"output": result.text, "failed": result.failed, "exit_code": result.exit_code}
        picture = {"jpeg": base64.b64encode(result.jpeg).decode()} if result.jpeg else {}
        self._log.write({"type": "agent.result", "id": call["id"], **outcome, **picture})
        self._conversation.add_result(call["id"], result.text)
        return result
