//! A request under way.
//!
//! A task fills an inbox, and JavaScript waits for it and empties it in separate steps. So a wait
//! that is dropped with its cell loses no bytes.

use std::io;
use std::time::Duration;

use cellkeep_guest::{OpError, OpResult, OpValue, record};
use hyper::ext::ReasonPhrase;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE};
use reqwest::{Body, Client, Request, Response};
use tokio::runtime::Runtime;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;

use super::failure::{self, Peer};
use crate::codecs::ContentDecoder;

/// The connection is not read while the inbox holds this much.
const INBOX_BYTES: usize = 1 << 20;

/// How long a head waits for the rest of a small body. That body is then saved with the cell that
/// fetched it, and its connection is no longer a live handle.
const BODY_GRACE: Duration = Duration::from_millis(100);

/// Part of a streamed request body, or `None` for its end.
type Upload = Option<Vec<u8>>;

#[derive(Debug, Default)]
struct Inbox {
    head: Option<OpValue>,
    /// Whether the server has said that the body is a feed, whose end is not worth waiting for.
    is_feed: bool,
    body: Vec<u8>,
    ending: Option<OpResult<()>>,
}

impl Inbox {
    fn is_full(&self) -> bool {
        self.body.len() >= INBOX_BYTES
    }
}

/// How an exchange treats its two bodies.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bodies {
    /// The request's comes through [`Exchange::upload`].
    pub(super) streams_request: bool,
    pub(super) decodes_response: bool,
}

/// Dropping it ends the request.
#[derive(Debug)]
pub(super) struct Exchange {
    inbox: watch::Sender<Inbox>,
    uploads: mpsc::Sender<Upload>,
    task: JoinHandle<()>,
}

impl Exchange {
    pub(super) fn start(runtime: &Runtime, client: Client, peer: Peer, mut request: Request, bodies: Bodies) -> Self {
        let (uploads, chunks) = mpsc::channel(1);
        if bodies.streams_request {
            *request.body_mut() = Some(streamed_body(chunks));
        }
        let inbox = watch::Sender::new(Inbox::default());
        let filled = inbox.clone();
        let task = runtime.spawn(async move {
            let ending = match client.execute(request).await {
                Ok(response) => receive(response, bodies.decodes_response, &peer, &filled).await,
                Err(error) => Err(failure::describe(&error, &peer)),
            };
            filled.send_modify(|inbox| inbox.ending = Some(ending));
        });
        Self { inbox, uploads, task }
    }

    /// Sends a chunk, and says whether the server may still want more.
    pub(super) fn upload(&self, chunk: Upload) -> impl Future<Output = OpResult<bool>> + use<> {
        let uploads = self.uploads.clone();
        async move { Ok(uploads.send(chunk).await.is_ok()) }
    }

    /// Waits for the status and the headers.
    pub(super) fn head(&self) -> impl Future<Output = OpResult<OpValue>> + use<> {
        let mut inbox = self.inbox.subscribe();
        async move {
            until(&mut inbox, |inbox| inbox.head.is_some()).await?;
            _ = tokio::time::timeout(BODY_GRACE, until(&mut inbox, |inbox| inbox.is_feed || inbox.is_full())).await;
            match &*inbox.borrow() {
                Inbox { head: None, ending: Some(Err(error)), .. } => Err(error.clone()),
                Inbox { head, .. } => Ok(head.clone().into()),
            }
        }
    }

    /// Waits until [`Exchange::take`] has something to give.
    pub(super) fn arrival(&self) -> impl Future<Output = OpResult<()>> + use<> {
        let mut inbox = self.inbox.subscribe();
        async move { until(&mut inbox, |inbox| !inbox.body.is_empty()).await }
    }

    /// What has arrived of the body. A failure comes after the bytes that preceded it.
    pub(super) fn take(&self) -> OpResult<OpValue> {
        let (mut bytes, mut ending) = (Vec::new(), None);
        self.inbox.send_modify(|inbox| (bytes, ending) = (std::mem::take(&mut inbox.body), inbox.ending.clone()));
        match ending {
            Some(Err(error)) if bytes.is_empty() => Err(error),
            ending => Ok(record! { "bytes": bytes, "isLast": ending == Some(Ok(())) }),
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Waits until the condition holds, or the exchange has ended.
async fn until(inbox: &mut watch::Receiver<Inbox>, holds: impl Fn(&Inbox) -> bool) -> OpResult<()> {
    let outcome = inbox.wait_for(|inbox| inbox.ending.is_some() || holds(inbox)).await;
    outcome.map(drop).map_err(|_| OpError::new("the request was ended when the cell that sent it was stopped"))
}

fn streamed_body(mut chunks: mpsc::Receiver<Upload>) -> Body {
    Body::wrap_stream(futures_util::stream::poll_fn(move |context| {
        chunks.poll_recv(context).map(|message| match message {
            Some(chunk) => chunk.map(Ok),
            // The server must not take an abandoned body for a whole one.
            None => Some(Err(io::Error::from(io::ErrorKind::UnexpectedEof))),
        })
    }))
}

async fn receive(mut response: Response, decodes: bool, peer: &Peer, inbox: &watch::Sender<Inbox>) -> OpResult<()> {
    let codings = response.headers().get_all(CONTENT_ENCODING).iter().map(|value| value.as_bytes());
    let codings = Vec::from_iter(codings.map(String::from_utf8_lossy)).join(",");
    let mut decoder = if decodes { ContentDecoder::new(&codings)? } else { None };
    inbox.send_modify(|inbox| {
        let media_type = response.headers().get(CONTENT_TYPE);
        inbox.is_feed = media_type.is_some_and(|media_type| media_type.as_bytes().starts_with(b"text/event-stream"));
        inbox.head = Some(head_of(&response));
    });
    while let Some(chunk) = response.chunk().await.map_err(|error| failure::describe(&error, peer))? {
        let Some(decoder) = &mut decoder else {
            deliver(&chunk, inbox).await;
            continue;
        };
        decoder.feed(&chunk);
        while let Some(piece) = decoder.step()? {
            deliver(&piece, inbox).await;
        }
    }
    decoder.map_or(Ok(()), ContentDecoder::finish)
}

/// Adds to the body, once there is room.
async fn deliver(bytes: &[u8], inbox: &watch::Sender<Inbox>) {
    _ = inbox.subscribe().wait_for(|inbox| !inbox.is_full()).await;
    inbox.send_modify(|inbox| inbox.body.extend_from_slice(bytes));
}

fn head_of(response: &Response) -> OpValue {
    let latin1 = |bytes: &[u8]| encoding_rs::mem::decode_latin1(bytes).into_owned();
    // hyper keeps the server's reason only when it is not the usual one.
    let reason = response.extensions().get::<ReasonPhrase>().map(|reason| latin1(reason.as_bytes()));
    let headers = response.headers().iter();
    let headers = headers.map(|(name, value)| OpValue::from_iter([name.to_string(), latin1(value.as_bytes())]));
    record! {
        "status": u32::from(response.status().as_u16()),
        "statusText": reason.as_deref().or(response.status().canonical_reason()).unwrap_or_default(),
        "headers": headers.collect::<OpValue>(),
    }
}
