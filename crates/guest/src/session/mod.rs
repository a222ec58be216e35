//! The event loop: it takes the engine's messages, runs turns of JavaScript, and saves.

mod endings;

use std::convert::Infallible;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use cellkeep_protocol::{CellNumber, Ending, FromGuest, GuestRequest, Run, Start, ToGuest};
use serde::de::DeserializeOwned;

use crate::heap::{self, ChangeTracker, meter};
use crate::host::{Completion, Effects, Host};
use crate::link::Link;
use crate::orders::Orders;
use crate::quickjs::{JsResult, Realm, Value, release_unused_stack};
use crate::tasks::{Cause, NO_CELL};
use crate::{HandleId, OpValue, Ops, scripts};

/// What timers change between cells is saved after this long.
const BACKGROUND_SAVE_DELAY: Duration = Duration::from_secs(1);

pub(crate) struct Session {
    host: &'static Host,
    realm: Realm,
    heap: ChangeTracker,
    completions: Receiver<Completion>,
    /// Whether JavaScript has yet to hear that the handles in its checkpoint are gone.
    has_woken: bool,
    memory_bytes: u64,
    cell_started: Instant,
    /// Where the running cell was when it was stopped.
    interruption: Option<Value>,
    background_save_due: Option<Instant>,
    announced_handles: Vec<String>,
}

impl Session {
    pub(crate) fn start(library: Box<dyn Ops>, mut link: Link, pager: OwnedFd, orders: Orders) -> io::Result<Self> {
        let start = link.wait_for(|message| if let ToGuest::Hello(start) = message { Some(*start) } else { None });
        let heap = heap::map(start, pager)?;
        let realm = Realm::enter(&heap, start)?;
        let (sender, completions) = mpsc::channel();
        let host = Box::leak(Box::new(Host::new(realm, library, link, orders, sender)));
        realm.set_callbacks(host);
        if start == Start::Boot {
            meter::set_limit(u64::MAX);
            scripts::boot(host).map_err(|thrown| {
                let error = realm.catch(thrown);
                let parts = [Ok(error.clone()), realm.get(&error, "stack")].map(|part| realm.text(&part?));
                io::Error::other(parts.map(Result::unwrap_or_default).join("\n"))
            })?;
        }
        Ok(Self {
            host,
            realm,
            heap,
            completions,
            has_woken: start == Start::Wake,
            memory_bytes: u64::MAX,
            cell_started: Instant::now(),
            interruption: None,
            background_save_due: None,
            announced_handles: Vec::new(),
        })
    }

    pub(crate) fn run(mut self) -> io::Result<Infallible> {
        let mut was_busy = false;
        loop {
            if let Some(message) = self.next_message(was_busy) {
                self.handle(message)?;
            }
            self.host.tasks.obey(self.host.orders.take());
            if self.host.tasks.has_stopping() {
                self.turn(NO_CELL, |_| Ok(()))?;
            }
            // Each source gets a bounded share, so that none starves the others.
            let (now, completions) = (Instant::now(), Vec::from_iter(self.completions.try_iter()));
            was_busy = !completions.is_empty();
            for (id, outcome) in completions {
                let Some(cell) = self.host.handles.borrow_mut().complete(id) else { continue };
                let host = self.host;
                self.turn(cell, |realm| {
                    let succeeded = Value::boolean(outcome.is_ok());
                    let value = outcome.map_or_else(|error| realm.error(error), |data| host.take_in(data));
                    let (succeeded, value) = value
                        .map_or_else(|thrown| (Value::boolean(false), realm.catch(thrown)), |value| (succeeded, value));
                    realm.call_entry_point("callBack", &[Value::number(id.0 as f64), succeeded, value]).map(drop)
                })?;
            }
            while let Some((HandleId(id), cell)) = self.due_timer(now) {
                was_busy = true;
                self.turn(cell, |realm| realm.call_entry_point("callBack", &[Value::number(id as f64)]).map(drop))?;
            }
            if self.host.tasks.running().is_none() && self.background_save_due.is_some_and(|due| due <= now) {
                self.save()?;
            }
        }
    }

    fn due_timer(&self, now: Instant) -> Option<(HandleId, CellNumber)> {
        self.host.handles.borrow_mut().fire_timer(now)
    }

    /// After a turn it only looks, since a blocking op in that turn may have used up the alarm.
    fn next_message(&mut self, was_busy: bool) -> Option<ToGuest> {
        let save_due = self.background_save_due.filter(|_| self.host.tasks.running().is_none());
        let due = self.host.handles.borrow().next_due().into_iter().chain(save_due).min();
        let timeout =
            if was_busy { Some(Duration::ZERO) } else { due.map(|due| due.saturating_duration_since(Instant::now())) };
        let mut link = self.host.link.borrow_mut();
        if timeout != Some(Duration::ZERO) {
            let handles = self.host.handles.borrow().describe();
            if handles != self.announced_handles {
                link.queue(&FromGuest::Handles(handles.clone()));
                self.announced_handles = handles;
            }
        }
        link.next_message(self.host.orders.alarm(), timeout)
    }

    fn handle(&mut self, message: ToGuest) -> io::Result<()> {
        match message {
            ToGuest::Run(run) => self.start_cell(run),
            ToGuest::Request(request) => self.answer(request),
            ToGuest::Return { handle, outcome } => {
                let completion = (HandleId(handle), outcome.map(OpValue::Text).map_err(crate::OpError::new));
                self.host.completions.send(completion).map_err(|_| io::Error::other("the event loop has ended"))
            }
            ToGuest::Hello(_) | ToGuest::Proceed(_) | ToGuest::Confirm { .. } => {
                Err(io::Error::other("the engine sent a message out of turn"))
            }
        }
    }

    fn start_cell(&mut self, Run { cell, code, caller, memory_bytes }: Run) -> io::Result<()> {
        self.host.link.borrow_mut().send(&FromGuest::Started);
        self.realm.set_time_zone(caller.variable("TZ").and_then(|zone| str::from_utf8(zone).ok()));
        self.host.receive(caller);
        self.host.effects.set(Effects::Unasked);
        self.host.tasks.set_running(Some(cell));
        (self.memory_bytes, self.cell_started) = (memory_bytes, Instant::now());
        meter::set_limit(memory_bytes);
        if self.host.tasks.is_stopped(cell) {
            return self.finish(Ending::Stopped(None));
        }
        let has_woken = Value::boolean(std::mem::take(&mut self.has_woken));
        let host = self.host;
        self.turn(cell, |realm| {
            host.secrets.check_bytes(realm, code.as_bytes())?;
            realm
                .call_entry_point("startCell", &[Value::number(cell.0 as f64), realm.string(&code)?, has_woken])
                .map(drop)
        })
    }

    fn answer(&mut self, request: GuestRequest) -> io::Result<()> {
        self.host.link.borrow_mut().send(&FromGuest::Started);
        let effects = self.host.effects.replace(Effects::Refused);
        let caller = request.caller.map(|caller| self.host.receive(caller));
        let memory_bytes = std::mem::replace(&mut self.memory_bytes, request.memory_bytes);
        meter::set_limit(request.memory_bytes);
        self.host.tasks.enter(NO_CELL);
        let realm = self.realm;
        let ask = || {
            self.host.secrets.check_bytes(realm, request.input.as_bytes())?;
            realm.call_entry_point("startRequest", &[realm.string(&request.name)?, realm.string(&request.input)?])
        };
        let started = ask().map_err(|thrown| realm.catch(thrown));
        self.run_jobs();
        self.host.tasks.enter(NO_CELL);
        let answer = match started.map(|_| self.ask("finishRequest", &[])) {
            Ok(Some((true, json))) => Ok(json),
            Ok(Some((false, reason))) if !meter::has_refused() => Err(reason),
            _ => Err(self.out_of_memory().message),
        };
        self.host.effects.set(effects);
        self.memory_bytes = memory_bytes;
        if let Some(caller) = caller {
            self.host.caller.replace(caller);
        }
        meter::set_limit(self.memory_bytes);
        self.host.link.borrow_mut().send(&FromGuest::Answer(answer));
        if request.save { self.save() } else { Ok(()) }
    }

    /// Runs JavaScript for a cell and then all microtasks, and ends the running cell if that was its last.
    fn turn(&mut self, cell: CellNumber, run: impl FnOnce(Realm) -> JsResult<()>) -> io::Result<()> {
        self.background_save_due.get_or_insert_with(|| Instant::now() + BACKGROUND_SAVE_DELAY);
        self.host.tasks.enter(cell);
        let outcome = run(self.realm);
        self.report_uncaught(outcome);
        self.run_jobs();
        self.host.tasks.enter(cell);
        self.host.enforce_memory_limit();

        let mut ending = self.clear_stopped_cells();
        if let Some(running) = self.host.tasks.running().filter(|_| ending.is_none()) {
            ending = self.poll_cell(running);
            ending = self.clear_stopped_cells().or(ending);
        }
        self.host.tasks.enter(NO_CELL);
        ending.map_or(Ok(()), |ending| self.finish(ending))
    }

    /// In Node's order: all ticks, then all microtasks, and when neither is left, unhandled rejections.
    fn run_jobs(&mut self) {
        loop {
            while let Some(outcome) = self.host.tasks.run_tick() {
                self.report_uncaught(outcome);
            }
            while let Some(outcome) = self.host.tasks.run_job() {
                self.report_uncaught(outcome);
            }
            if self.host.tasks.has_ticks() {
                continue;
            }
            let rejections = self.host.take_rejections();
            if rejections.is_empty() {
                return;
            }
            for rejection in rejections {
                self.host.tasks.enter(rejection.cell);
                self.report("reportRejection", rejection.reason);
            }
        }
    }

    fn report_uncaught(&mut self, outcome: JsResult<()>) {
        let Err(error) = outcome.map_err(|thrown| self.realm.catch(thrown)) else { return };
        if !self.realm.is_uncatchable(&error) {
            return self.report("reportException", error);
        }
        let cell = self.host.tasks.current();
        self.host.tasks.stop(cell, if meter::has_refused() { Cause::OutOfMemory } else { Cause::Fatal });
        if self.host.tasks.running() == Some(cell) {
            self.interruption.get_or_insert(error);
        }
    }

    /// Prints a stray error on the current cell's stderr.
    fn report(&self, entry_point: &str, error: Value) {
        if !self.host.tasks.current_is_stopped() {
            self.ask::<()>(entry_point, &[error]);
        }
    }

    /// Calls our own JavaScript, which fails only if it is interrupted or out of memory.
    fn ask<T: DeserializeOwned>(&self, entry_point: &str, arguments: &[Value]) -> Option<T> {
        let answer =
            self.realm.call_entry_point(entry_point, arguments).and_then(|answer| self.realm.copy_out(&answer));
        answer.map_err(|thrown| self.realm.catch(thrown)).ok()?.read().ok()
    }

    fn save(&mut self) -> io::Result<()> {
        let mut link = self.host.link.borrow_mut();
        link.queue(&FromGuest::Released(self.heap.release_free_chunks()?));
        for pages in self.heap.changed_pages() {
            link.queue(&FromGuest::Pages(pages));
        }
        self.announced_handles = self.host.handles.borrow().describe();
        link.queue(&FromGuest::Saved { handles: self.announced_handles.clone() });
        let committed =
            link.wait_for(|message| if let ToGuest::Confirm { committed } = message { Some(*committed) } else { None });
        self.background_save_due = None;
        release_unused_stack();
        self.heap.confirm(committed)
    }
}
