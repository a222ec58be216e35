// An extension for the pi coding agent. Each session has a pad, so a resumed one has its variables back.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

import { Cellkeep, type Report } from "../typescript/client.mts";

const MOST_CHARACTERS = 10_000;

function describe({ cell, status, notice, stdout, stderr, error, result }: Report) {
  const failure = error && `${error.name}: ${error.message}\n${error.excerpt ?? ""}`;
  const parts = [notice, `cell ${cell}: ${status}`, stdout, stderr, failure ?? result];
  const text = parts.flatMap((part) => (part ? [part.trimEnd()] : [])).join("\n");
  if (text.length <= MOST_CHARACTERS) return text;
  const [head, tail] = [text.slice(0, MOST_CHARACTERS / 2), text.slice(-MOST_CHARACTERS / 2)];
  return `${head}\n[… the middle is left out; keep it in a variable and print a part …]\n${tail}`.toWellFormed();
}

export default function (pi: ExtensionAPI) {
  let pad: Cellkeep | undefined;

  pi.registerTool({
    name: "scratchpad",
    label: "Scratchpad",
    description:
      "Run TypeScript whose variables stay for later calls, even after a restart. " +
      "Load large data once, and print only the answer. fs, path, sh(cmd, args) and display(imagePath) need no import.",
    parameters: Type.Object({ code: Type.String({ description: "TypeScript, with top-level await" }) }),
    async execute(_toolCallId, { code }, signal, _onUpdate, context) {
      pad ??= new Cellkeep(`pi-${context.sessionManager.getSessionId()}`, context.cwd);
      const report = await pad.exec(code, { signal });
      if (report.status !== "ok" || !report.saved) throw new Error(describe(report));
      const images = (report.images ?? []).map(({ data, mime_type }) => ({
        type: "image" as const,
        data,
        mimeType: mime_type,
      }));
      return {
        content: [{ type: "text" as const, text: describe(report) }, ...images],
        details: { cell: report.cell },
      };
    },
  });

  pi.on("session_shutdown", () => {
    pad?.close();
    pad = undefined;
  });
}
