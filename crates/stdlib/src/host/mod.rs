//! Ops for `tools`, `jobs` and `display`, which the engine answers.

mod images;
mod jobs;

use cellkeep_guest::{Access, CellNumber, HostRequest, OpError, OpResult, OpTable};

const LARGEST_INPUT_BYTES: usize = 64 << 20;

fn bounded(input: String) -> OpResult<String> {
    if input.len() > LARGEST_INPUT_BYTES {
        let message = format!("the argument is over the limit of {} MiB; pass it in a file", LARGEST_INPUT_BYTES >> 20);
        return Err(OpError::of_kind("RangeError", message));
    }
    Ok(input)
}

pub(crate) fn register(table: &mut OpTable) {
    table.call("host.callTool", Access::Effect, |context, (name, input): (String, String)| {
        Ok(context.ask_host(format!("call of tools.{name}"), HostRequest::Tool { name, input: bounded(input)? }))
    });
    table.call("host.describeTools", Access::Read, |context, ()| {
        Ok(context.ask_host("search for tools", HostRequest::Descriptions))
    });
    table.call("host.readCalls", Access::Read, |context, (cell,): (Option<CellNumber>,)| {
        Ok(context.ask_host("read of tool calls", HostRequest::Records(cell)))
    });
    table.call("host.startJob", Access::Effect, jobs::start);
    table.call("host.sendToJob", Access::Effect, jobs::send);
    table.call("host.askJob", Access::Effect, jobs::read_or_cancel);
    table.call("host.display", Access::Read, images::display);
}
