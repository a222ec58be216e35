//! What reaches the JavaScript thread from other threads: the engine's orders, and an alarm.

use std::io;
use std::sync::mpsc::{self, Receiver, Sender};

use cellkeep_process::Alarm;
use cellkeep_protocol::Control;

#[derive(Debug)]
pub(crate) struct Orders {
    receiver: Receiver<Control>,
    alarm: Alarm,
}

#[derive(Debug)]
pub(crate) struct OrderSender {
    sender: Sender<Control>,
    alarm: Alarm,
}

pub(crate) fn channel() -> io::Result<(OrderSender, Orders)> {
    let alarm = Alarm::new()?;
    let (sender, receiver) = mpsc::channel();
    Ok((OrderSender { sender, alarm: alarm.clone() }, Orders { receiver, alarm }))
}

impl OrderSender {
    pub(crate) fn send(&self, order: Control) {
        // If the JavaScript thread has gone, the process is about to.
        let _ = self.sender.send(order);
        self.alarm.ring();
    }
}

impl Orders {
    pub(crate) fn take(&self) -> impl Iterator<Item = Control> {
        self.receiver.try_iter()
    }

    pub(crate) fn alarm(&self) -> &Alarm {
        &self.alarm
    }
}
