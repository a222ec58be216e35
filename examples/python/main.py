"""Embeds a pad through `cellkeep rpc`, and lends it a Python function as a tool."""

import json
import subprocess
from collections.abc import Callable
from typing import Any


class Cellkeep:
    """A client that makes one request at a time, and answers tool calls while it waits."""

    def __init__(self, pad: str, tools: dict[str, Callable[..., Any]]) -> None:
        command = ["cellkeep", "rpc", "--pad", pad]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
        self.tools = tools
        self.request("tools", tools=[{"name": name, "description": tool.__doc__ or ""} for name, tool in tools.items()])

    def request(self, method: str, **params: Any) -> Any:
        self._send({"id": 0, "method": method, "params": params})
        for line in self.process.stdout or ():
            match json.loads(line):
                case {"method": "output", "params": {"text": text}}:
                    print(text, end="")
                case {"method": "tool", "id": call, "params": {"name": name, "input": arguments}}:
                    try:
                        self._send({"id": call, "result": self.tools[name](**arguments)})
                    except Exception as error:  # noqa: BLE001 - the cell gets it, as a ToolError
                        self._send({"id": call, "error": {"code": 1, "message": str(error)}})
                case {"result": result}:
                    return result
                case {"error": {"message": message}}:
                    raise RuntimeError(message)
        raise RuntimeError("cellkeep rpc has exited")

    def _send(self, message: dict[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)


def price(item: str) -> int:
    """The price of an item, in cents."""
    return {"tea": 250, "cake": 400}[item]


def main() -> None:
    first = Cellkeep("python-example", {"price": price})
    code = """
        const prices = await Promise.all(["tea", "cake"].map((item) => tools.price({ item })));
        console.log("prices:", prices);
    """
    first.request("exec", code=code, stream=True)
    first.process.kill()
    first.process.wait()

    # The variables are on disk, so another process carries on.
    second = Cellkeep("python-example", {})
    print("total:", second.request("exec", code="prices.reduce((a, b) => a + b)")["result"])
    second.process.communicate()


if __name__ == "__main__":
    main()
