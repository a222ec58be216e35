//! Embeds a pad, and lends it a Rust function as a tool. The argument is the folder that holds
//! `cellkeep` and `cellkeep-guest`.

use std::error::Error;
use std::sync::Arc;

use cellkeep_engine::{CellRequest, HostTools, Reply, ToolCall, ToolDescription, no_such_tool};
use cellkeep_lifecycle::{Executables, Home, PadClient};
use serde_json::{Value, json};

struct Shop;

impl HostTools for Shop {
    fn describe(&self, reply: Reply<Vec<ToolDescription>>) {
        reply.send(Ok(vec![ToolDescription {
            name: "price".into(),
            description: "The price of an item, in cents".into(),
            input_schema: Some(json!({ "properties": { "item": { "type": "string" } }, "required": ["item"] })),
            ..ToolDescription::default()
        }]));
    }

    /// Slow work would move `reply` to another thread, so that calls overlap.
    fn call(&self, call: ToolCall, reply: Reply<Value>) {
        reply.send(match (call.name.as_str(), call.input["item"].as_str()) {
            ("price", Some("tea")) => Ok(json!(250)),
            ("price", Some("cake")) => Ok(json!(400)),
            ("price", _) => Err(format!("{} is not for sale", call.input["item"])),
            (name, _) => Err(no_such_tool(name, ["price"])),
        });
    }
}

pub(crate) fn total(home: Home) -> Result<String, Box<dyn Error>> {
    let mut pad = PadClient::new(home, "rust-example".parse()?);
    pad.lend(Arc::new(Shop));
    pad.run(CellRequest::new(
        r#"const prices = await Promise.all(["tea", "cake"].map((item) => tools.price({ item })))"#,
    )?)?;

    // The variables are on disk, so they are still there when the pad wakes.
    pad.stop()?;
    let report = pad.run(CellRequest::new("prices.reduce((a, b) => a + b)")?)?;
    report.result.ok_or_else(|| format!("the cell failed: {:?}", report.error).into())
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args_os().nth(1).ok_or("give the folder that holds cellkeep")?;
    let home = Home::new(&Home::default_root()?, Executables::in_folder(&std::path::absolute(folder)?))?;
    println!("total: {}", total(home)?);
    Ok(())
}
