//! The methods on jobs: `job.start` answers as `cellkeep job start --json` does, and so on.

use std::ffi::OsString;

use cellkeep_lifecycle::{EventPage, JobClient, JobId, JobRequest, Paging};
use cellkeep_spool::DEFAULT_QUOTA_BYTES;
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::Server;
use super::message::{Answer, Refusal, answer};
use super::params::Params;

/// What a notification is about.
#[derive(Serialize)]
struct Subject<'a> {
    request: Option<&'a RawValue>,
    job: &'a JobId,
}

#[derive(Serialize)]
struct Events<'a> {
    #[serde(flatten)]
    subject: &'a Subject<'a>,
    #[serde(flatten)]
    page: EventPage,
}

impl Server {
    pub(super) fn call_on_job(&self, method: &str, mut params: Params<'_>) -> Answer {
        let home = &self.clients.home;
        let request = params.request;
        let job = |params: &mut Params<'_>| params.required("id").map(|id| JobClient::new(home.clone(), id));
        let only_job = |params: &mut Params<'_>| job(params).and_then(|job| params.finish().map(|()| job));
        match method {
            "job.start" => self.start_job(params),
            "job.status" => answer(&only_job(&mut params)?.status()?),
            "job.wait" => answer(&only_job(&mut params)?.wait()?),
            "job.lease" => answer(&json!({ "epoch": only_job(&mut params)?.lease()? })),
            "job.output" => {
                let (job, paging) = (job(&mut params)?, params.paging()?);
                let subject = Subject { request, job: job.id() };
                answer(&self.page(subject, paging.follow, |on_piece| job.output(paging, on_piece))?)
            }
            "job.events" => {
                let (job, Paging { after, limit, follow }) = (job(&mut params)?, params.paging()?);
                if !follow {
                    return answer(&job.events(after, limit)?);
                }
                let (subject, mut more) = (&Subject { request, job: job.id() }, false);
                job.follow_events(after, limit, &mut |page| {
                    more = page.more;
                    self.outbox.notify("events", Events { subject, page });
                    Ok(())
                })?;
                answer(&EventPage { events: Vec::new(), more })
            }
            "job.send" => {
                let (epoch, close) = (params.optional("epoch")?, params.or_default("close")?);
                let text: String = params.or_default("text")?;
                let (epoch, bytes) = only_job(&mut params)?.send(epoch, text.as_bytes(), close)?;
                answer(&json!({ "epoch": epoch, "bytes": bytes }))
            }
            "job.cancel" => {
                let epoch = params.optional("epoch")?;
                answer(&only_job(&mut params)?.cancel(epoch)?)
            }
            "job.rm" => {
                let job = only_job(&mut params)?;
                job.remove()?;
                answer(&json!({ "removed": job.id() }))
            }
            "job.ls" => params.finish().and_then(|()| answer(&home.list_jobs()?)),
            _ => Err(Refusal::no_method(method)),
        }
    }

    fn start_job(&self, mut params: Params<'_>) -> Answer {
        let id = params.optional("id")?.unwrap_or_else(JobId::random);
        let command: Vec<String> = params.required("command")?;
        if command.is_empty() {
            return Err(Refusal::invalid_params("`command` needs a program, and then its arguments"));
        }
        let request = JobRequest {
            command: command.into_iter().map(OsString::from).collect(),
            caller: self.caller(&mut params)?,
            quota_bytes: params.size("quota")?.unwrap_or(DEFAULT_QUOTA_BYTES),
            takes_input: true,
        };
        params.finish()?;
        answer(&JobClient::new(self.clients.home.clone(), id).start(request)?)
    }
}
