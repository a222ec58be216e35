//! A pseudo-terminal with `cellkeep` on it.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::process::ExitStatus;

use cellkeep_process::Child;
use cellkeep_testkit::{Sandbox, until};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

const WHERE_IS_THE_CURSOR: &str = "\x1b[6n";
/// The editor turns on bracketed paste once it has the keyboard.
const EDITOR_IS_READY: &str = "\x1b[?2004h";

pub(crate) struct Terminal {
    child: Child,
    master: File,
    /// Held open, so that reading never fails for want of a writer.
    _slave: OwnedFd,
    received: Vec<u8>,
    answers: usize,
    /// Where the last text that was expected ended.
    seen: usize,
}

impl Terminal {
    pub(crate) fn start(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = openpt(flags).unwrap();
        unlockpt(&master).unwrap();
        tcsetwinsize(&master, Winsize { ws_row: 40, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        rustix::io::ioctl_fionbio(&master, true).unwrap();
        let _slave = ioctl_tiocgptpeer(&master, flags).unwrap();
        // The child leads a session, so the terminal that it opens becomes its own, and Ctrl-C reaches it.
        let mut command = sandbox.program("sh");
        command.args(["-c", r#"exec "$@" 0<>"$0" 1>&0 2>&0"#, ptsname(&master, []).unwrap().to_str().unwrap()]);
        command.arg(&sandbox.executable).args(arguments);
        command.env("TERM", "xterm").env_remove("NO_COLOR").env_remove("CLICOLOR").envs(&sandbox.environment);
        let child = Child::spawn(&mut command, Vec::new()).unwrap();
        Self { child, master: master.into(), _slave, received: Vec::new(), answers: 0, seen: 0 }
    }

    pub(crate) fn press(&mut self, keys: &str) -> &mut Self {
        self.master.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits for the next prompt, and types there.
    pub(crate) fn enter(&mut self, keys: &str) -> &mut Self {
        self.expect(EDITOR_IS_READY).expect("> ").press(keys)
    }

    /// Waits for that text, after the last that was expected.
    #[track_caller]
    pub(crate) fn expect(&mut self, text: &str) -> &mut Self {
        until(text, || {
            self.receive();
            let found = self.received[self.seen..].windows(text.len()).position(|window| window == text.as_bytes());
            found.inspect(|at| self.seen += at + text.len()).is_some()
        });
        self
    }

    /// Waits for the command's end, and gives all that it printed.
    pub(crate) fn finish(&mut self) -> (ExitStatus, String) {
        until("it exits", || {
            self.receive();
            !self.child.id().is_alive()
        });
        self.receive();
        (self.child.process().wait().unwrap(), self.text())
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.received).into_owned()
    }

    fn receive(&mut self) {
        let drained = self.master.read_to_end(&mut self.received).unwrap_err();
        assert_eq!(drained.kind(), std::io::ErrorKind::WouldBlock);
        for _ in self.answers..self.text().matches(WHERE_IS_THE_CURSOR).count() {
            self.answers += 1;
            self.press("\x1b[1;1R");
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "after the last match, the terminal got {:?}",
                String::from_utf8_lossy(&self.received[self.seen..])
            );
        }
    }
}

/// Whether any escape sequence in a text sets a style, beyond resetting it.
pub(crate) fn has_colour(text: &str) -> bool {
    text.split("\x1b[").skip(1).any(|sequence| {
        let rest = sequence.trim_start_matches(|character: char| character.is_ascii_digit() || character == ';');
        rest.starts_with('m') && !sequence.starts_with("0m")
    })
}
