// A client of `cellkeep rpc`. Requests and tool calls may overlap.

import { spawn } from "node:child_process";

export interface Report {
  cell: number;
  status: "ok" | "error" | "cancelled" | "timeout" | "crashed" | "running";
  result: string | null;
  stdout: string;
  stderr: string;
  error: { name: string; message: string; excerpt: string | null } | null;
  saved: boolean;
  notice: string | null;
  images?: { mime_type: string; data: string }[];
}

export type Tool = (input: any) => unknown;
type Listener = (method: string, params: any) => void;

export class Cellkeep {
  #process;
  #tools: Record<string, Tool> = {};
  #waiting = new Map<number, { resolve(value: any): void; reject(error: Error): void; listen?: Listener }>();
  #lastId = 0;
  #failure?: Error;

  constructor(pad: string, cwd?: string) {
    this.#process = spawn("cellkeep", ["rpc", `--pad=${pad}`], { cwd, stdio: ["pipe", "pipe", "inherit"] });
    // Since Node 24, `node:readline` also ends a line at U+2028, which a JSON string may hold.
    let unfinished = "";
    this.#process.stdout.setEncoding("utf8").on("data", (text: string) => {
      const lines = text.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop()!;
      for (const line of lines) this.#hear(JSON.parse(line));
    });
    this.#process.on("error", (error) => this.#fail(error));
    this.#process.stdin.on("error", (error) => this.#fail(error));
    this.#process.on("close", () => this.#fail(new Error("cellkeep rpc has exited")));
  }

  request<T>(method: string, params: object = {}, listen?: Listener): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#failure) return reject(this.#failure);
      this.#waiting.set(++this.#lastId, { resolve, reject, listen });
      this.#send({ id: this.#lastId, method, params });
    });
  }

  /** Makes these the `tools` of later cells. */
  async lend(tools: Record<string, Tool>) {
    this.#tools = tools;
    await this.request("tools", { tools: Object.keys(tools).map((name) => ({ name })) });
  }

  /** Runs a cell. Aborting the signal cancels it. */
  async exec(code: string, { signal, onOutput }: { signal?: AbortSignal; onOutput?: (text: string) => void } = {}) {
    let cell: number | undefined;
    // If the cancellation fails, the cell's own report still says how it ended.
    const cancel = () => void (cell && signal?.aborted && this.request("cancel", { cell }).catch(() => {}));
    signal?.addEventListener("abort", cancel);
    const report = this.request<Report>("exec", { code, announce: true, stream: !!onOutput }, (method, params) => {
      if (method === "output") return onOutput?.(params.text);
      cell = params.cell;
      cancel();
    });
    return report.finally(() => signal?.removeEventListener("abort", cancel));
  }

  /** The server exits once it has answered what is open. */
  close() {
    this.#process.stdin.end();
  }

  #hear({ id, method, params, result, error }: any) {
    if (method === "tool") return void this.#answer(id, params.name, params.input);
    if (method) return this.#waiting.get(params.request)?.listen?.(method, params);
    const waiter = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (error) waiter?.reject(new Error(error.message));
    else waiter?.resolve(result);
  }

  async #answer(id: string, name: string, input: unknown) {
    try {
      this.#send({ id, result: (await this.#tools[name](input)) ?? null });
    } catch (error) {
      this.#send({ id, error: { code: 1, message: String(error) } });
    }
  }

  #send(message: object) {
    this.#process.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  #fail(error: Error) {
    this.#failure ??= error;
    for (const { reject } of this.#waiting.values()) reject(this.#failure);
    this.#waiting.clear();
  }
}
