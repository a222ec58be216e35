//! What the model is told of the tools.

use std::time::Duration;

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

const DESCRIPTION: &str = include_str!("description.txt");

/// Room for the names of mounted servers, so that the description stays under 1,200 characters.
const MOUNTED_NAMES_CHARACTERS: usize = 80;

fn tool(name: &'static str, description: impl Into<String>, mut properties: Value, required: &[&str]) -> Tool {
    properties["pad"] = json!({ "type": "string", "description": "Another pad than this directory's own" });
    let schema =
        json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false });
    Tool::new(name, description.into(), rmcp::model::object(schema))
}

fn number(description: &str) -> Value {
    json!({ "type": "integer", "minimum": 0, "description": description })
}

pub(super) fn tools(answer_after: Duration, timeout: Duration, mounted: &[&str]) -> Vec<Tool> {
    let mut description =
        DESCRIPTION.trim_end().replace("{patience}", &humantime::format_duration(answer_after).to_string());
    if !mounted.is_empty() {
        let names: String = mounted.join(", ").chars().take(MOUNTED_NAMES_CHARACTERS).collect();
        description += &format!(
            "\n`await tools.search(\"words\")` finds tools to call as `await tools.server.name({{…}})`. Servers: {names}"
        );
    }
    let (cell, after) = (number("The cell's number"), number("Skip the output up to this cursor"));
    let own = || ToolAnnotations::new().open_world(false);
    let (reads, changes) = (|| own().read_only(true), || own().read_only(false));
    let code = json!({ "type": "string", "description": "TypeScript or JavaScript" });
    let timeout = number(&format!("Stop the cell after this long; by default {}", timeout.as_millis()));
    vec![
        tool("scratchpad", description, json!({ "code": code, "timeout_ms": timeout }), &["code"])
            .annotate(changes().destructive(true).idempotent(false).open_world(true)),
        tool("scratchpad_wait", "Wait for a cell that is still running, or read the outcome of an earlier one.", json!({ "cell": cell, "after": after }), &["cell"])
            .annotate(reads()),
        tool(
            "scratchpad_output",
            "Read a page of a cell's output, or of its result, where a reply left some out.",
            json!({ "cell": cell, "after": after, "result_from": number("Read the result instead, from this character") }),
            &["cell"],
        )
        .annotate(reads()),
        tool("scratchpad_cancel", "Stop a cell, by default the running one. Variables that it has set are kept.", json!({ "cell": cell }), &[])
            .annotate(changes().destructive(true).idempotent(false)),
        tool("scratchpad_vars", "List the pad's variables, with their types and previews.", json!({}), &[]).annotate(reads()),
        tool("scratchpad_history", "List the recent cells, or show one cell's code.", json!({ "cell": cell }), &[]).annotate(reads()),
        tool(
            "scratchpad_rewind",
            "Return the variables to their state after a cell. Files and other effects stay, and timers end. Rewinding to a later cell undoes it.",
            json!({ "cell": cell }),
            &["cell"],
        )
        .annotate(changes().destructive(true).idempotent(true)),
        tool(
            "scratchpad_fork",
            "Copy the pad's variables to a new pad, to try something there by passing its name as `pad`.",
            json!({ "new": { "type": "string", "description": "The new pad's name" }, "cell": number("Copy the state after this cell") }),
            &["new"],
        )
        .annotate(changes().destructive(false).idempotent(false)),
    ]
}
