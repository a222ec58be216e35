//! The methods on pads. Each answers as its command does with `--json`.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cellkeep_engine::{Caller, CellNumber, CellReport, CellRequest, Limits};
use cellkeep_lifecycle::{
    CellEvent, ClientError, Delivery, OutputEnd, OutputQuery, PadClient, PadName, Paging, SnapshotSettings,
};
use cellkeep_spool::{OutputCursor, Page, Piece, Stream};
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::message::{Answer, Refusal, answer};
use super::params::Params;
use super::{Server, Turn};

/// What a notification is about.
#[derive(Serialize)]
struct Subject<'a> {
    request: Option<&'a RawValue>,
    pad: &'a PadName,
    cell: CellNumber,
}

#[derive(Serialize)]
struct Output<'a, T> {
    #[serde(flatten)]
    subject: T,
    stream: Stream,
    text: std::borrow::Cow<'a, str>,
    cursor: OutputCursor,
}

impl<'a, T> Output<'a, T> {
    fn new(subject: T, piece: &'a Piece) -> Self {
        Self { subject, stream: piece.stream, text: String::from_utf8_lossy(&piece.bytes), cursor: piece.cursor }
    }
}

fn snapshot_settings(params: &mut Params<'_>) -> Result<SnapshotSettings, Refusal> {
    let (max_file, max_variable) = (params.size("max_file")?, params.size("max_variable")?);
    SnapshotSettings::from_environment()
        .and_then(|settings| settings.with_caps(max_file, max_variable))
        .map_err(Refusal::failed)
}

fn delivery(params: &mut Params<'_>) -> Result<Delivery, Refusal> {
    Ok(if params.or_default("stream")? { Delivery::Stream } else { Delivery::Report })
}

fn clipped(mut report: CellReport) -> CellReport {
    report.clip_result();
    report
}

impl Server {
    pub(super) fn exec(&self, mut params: Params<'_>, turn: &mut Turn<'_>) -> Answer {
        let pad = params.optional("pad")?.unwrap_or_else(|| self.clients.default_pad().clone());
        let request = CellRequest {
            code: params.required("code")?,
            id: params.optional("id")?,
            caller: self.caller(&mut params)?,
            limits: Limits::or_default(
                params.optional("timeout_ms")?.map(Duration::from_millis),
                params.size("memory")?,
                params.size("quota")?,
            ),
        };
        let (delivery, announces) = (delivery(&mut params)?, params.or_default("announce")?);
        let delivery = if params.or_default("detach")? { Delivery::Detach } else { delivery };
        let mut subject = Subject { request: params.request, pad: &pad, cell: CellNumber(0) };
        let mut on_event = |event| {
            match event {
                CellEvent::Accepted(cell) => {
                    subject.cell = cell;
                    if announces {
                        self.outbox.notify("accepted", &subject);
                    }
                    turn.pass();
                }
                CellEvent::Output(piece) => self.outbox.notify("output", Output::new(&subject, &piece)),
            }
            Ok(())
        };
        self.on(&pad, &params, |client| client.exec(request, delivery, &mut on_event).map(clipped))
    }

    pub(super) fn call_on_pad(&self, method: &str, mut params: Params<'_>) -> Answer {
        let (named, home) = (params.optional::<PadName>("pad")?, &self.clients.home);
        let pad = named.as_ref().unwrap_or(self.clients.default_pad());
        match method {
            "wait" => self.wait(pad, params),
            "output" => self.output(pad, params),
            "cancel" => {
                let cell = params.optional("cell")?;
                self.on(pad, &params, |client| Ok(json!({ "cancelled": client.cancel(cell)? })))
            }
            "vars" => self.on(pad, &params, PadClient::variables),
            "forget" => {
                let names: Vec<String> = params.required("names")?;
                self.on(pad, &params, |client| client.forget(names.clone()).map(|()| json!({ "forgotten": names })))
            }
            "rewind" => {
                let cell = params.required("cell")?;
                self.on(pad, &params, |client| client.rewind(cell))
            }
            "history" => self.on(pad, &params, PadClient::history),
            "fork" => {
                let (new, at) = (params.required("new")?, params.optional("at")?);
                self.on(pad, &params, |client| client.fork(new, at))
            }
            "calls" => {
                let cell = params.optional("cell")?;
                self.on(pad, &params, |client| client.calls(cell))
            }
            "export" => {
                let (file, keep_secrets): (PathBuf, _) = (params.required("file")?, params.or_default("keep_secrets")?);
                let settings = snapshot_settings(&mut params)?;
                self.on(pad, &params, |client| client.export(&file, keep_secrets, settings))
            }
            "import" => {
                let (file, settings): (PathBuf, _) = (params.required("file")?, snapshot_settings(&mut params)?);
                let timeout = params.optional("timeout_ms")?.map(Duration::from_millis);
                let limits = Limits::or_default(timeout, params.size("memory")?, None);
                self.on(pad, &params, |client| client.import(&file, limits, settings))
            }
            "upgrade" => {
                let force = params.or_default("force")?;
                self.on(pad, &params, |client| client.upgrade(force))
            }
            "attempts" => self.on(pad, &params, |client| client.attempt_events()),
            "status" => self.on(pad, &params, PadClient::status),
            "stop" => self
                .on(pad, &params, |client| client.stop().map(|()| json!({ "stopped": pad })))
                .inspect(|_| self.clients.release(pad)),
            "rm" => self
                .on(pad, &params, |client| client.remove().map(|()| json!({ "removed": pad })))
                .inspect(|_| self.clients.release(pad)),
            "ls" => {
                params.finish()?;
                let mut pads = home.list_pads()?;
                pads.retain(|pad| named.as_ref().is_none_or(|name| pad.name == *name));
                answer(&pads)
            }
            "check" => params.finish().and_then(|()| answer(&home.check(named.as_ref())?)),
            "prune" => {
                let (age, dry_run) = (params.required("older_than_ms")?, params.or_default("dry_run")?);
                params.finish()?;
                answer(&home.prune(Duration::from_millis(age), named.as_ref(), dry_run)?)
            }
            _ => Err(Refusal::no_method(method)),
        }
    }

    fn wait(&self, pad: &PadName, mut params: Params<'_>) -> Answer {
        let subject = Subject { request: params.request, pad, cell: params.required("cell")? };
        let delivery = delivery(&mut params)?;
        let mut on_event = |event| {
            if let CellEvent::Output(piece) = event {
                self.outbox.notify("output", Output::new(&subject, &piece));
            }
            Ok(())
        };
        self.on(pad, &params, |client| client.wait(subject.cell, delivery, &mut on_event).map(clipped))
    }

    fn output(&self, pad: &PadName, mut params: Params<'_>) -> Answer {
        let (cell, Paging { after, limit, follow }) = (params.required("cell")?, params.paging()?);
        let (query, subject) =
            (OutputQuery { cell, after, limit, follow }, Subject { request: params.request, pad, cell });
        self.on(pad, &params, |client| self.page(subject, follow, |on_piece| client.output(query, on_piece)))
    }

    /// Reads output into a page. When following, it goes out as notifications, and the page has only the cursor.
    pub(super) fn page(
        &self,
        subject: impl Serialize,
        follow: bool,
        read: impl FnOnce(&mut dyn FnMut(Piece) -> std::io::Result<()>) -> Result<OutputEnd, ClientError>,
    ) -> Result<Page, ClientError> {
        let mut entries = Vec::new();
        let end = read(&mut |piece| {
            if follow {
                self.outbox.notify("output", Output::new(&subject, &piece));
            } else {
                entries.extend(piece.entries());
            }
            Ok(())
        })?;
        Ok(Page { entries, cursor: end.cursor, more: end.more })
    }

    /// This process's directory and environment, under the request's `cwd` and `env`.
    pub(super) fn caller(&self, params: &mut Params<'_>) -> Result<Caller, Refusal> {
        let mut caller = self.caller.clone();
        if let Some(directory) = params.optional::<PathBuf>("cwd")? {
            let found = Path::new(&caller.directory).join(&directory).join(".").canonicalize();
            let refusal = |error| Refusal::invalid_params(format!("`cwd`: {}: {error}", directory.display()));
            caller.directory = found.map_err(refusal)?.into();
        }
        let Some(changes) = params.optional::<BTreeMap<String, Option<String>>>("env")? else { return Ok(caller) };
        let is_valid = |(name, value): &(&String, &Option<String>)| {
            !name.is_empty() && !name.contains(['=', '\0']) && !value.iter().any(|value| value.contains('\0'))
        };
        if let Some((name, _)) = changes.iter().find(|change| !is_valid(change)) {
            return Err(Refusal::invalid_params(format!("`env`: {name:?} has a name or value that no variable can")));
        }
        let kept = self.caller.variables().filter(|(name, _)| !changes.contains_key(&*String::from_utf8_lossy(name)));
        let kept = kept.map(|(name, value)| (OsStr::from_bytes(name).into(), OsStr::from_bytes(value).into()));
        let set = changes.iter().filter_map(|(name, value)| Some((name.into(), value.as_ref()?.into())));
        Ok(Caller::new(caller.directory, kept.chain(set)))
    }

    /// Does the work, unless some parameter has not been taken.
    fn on<T: Serialize>(
        &self,
        pad: &PadName,
        params: &Params<'_>,
        work: impl FnOnce(&mut PadClient) -> Result<T, ClientError>,
    ) -> Answer {
        params.finish()?;
        answer(&self.clients.with(pad, work)?)
    }
}
