//! A store, a working directory, and the processes that belong to them.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Command, ExitStatus, Output, Stdio};
use std::time::Duration;

use cellkeep_process::{Child, ProcessId, Signal};
use serde_json::Value;
use tempfile::TempDir;

/// Dropping it kills every process that it has led to.
#[derive(Debug)]
pub struct Sandbox {
    root: TempDir,
    /// The `cellkeep` to run.
    pub executable: PathBuf,
    /// The store, which must stay below [`Sandbox::root`].
    pub home: PathBuf,
    /// Further variables for every command.
    pub environment: BTreeMap<String, OsString>,
}

impl Sandbox {
    /// An empty one.
    pub fn new(executable: &Path) -> Self {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("work")).unwrap();
        Self { home: root.path().join("store"), root, executable: executable.to_owned(), environment: BTreeMap::new() }
    }

    /// The folder that holds the store and the working directory.
    pub fn root(&self) -> &Path {
        self.root.path()
    }

    /// A path in the working directory.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join("work").join(name)
    }

    /// Any program, with the sandbox's directory and environment, and `cellkeep` on its `PATH`.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = self.executable.parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env("PATH", std::env::join_paths(path).unwrap());
        command.env("TZ", "UTC").env("LANG", "C.UTF-8").env_remove("LC_ALL").env_remove("LC_MESSAGES");
        command.env("CELLKEEP_HOME", &self.home).envs(&self.environment);
        command
    }

    /// `cellkeep` with those arguments.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(&self.executable);
        command.args(arguments);
        command
    }

    /// Runs `cellkeep` to its end.
    pub fn run(&self, arguments: &[&str]) -> Output {
        self.run_with_input(arguments, b"")
    }

    /// Runs `cellkeep` to its end, with that on its standard input.
    pub fn run_with_input(&self, arguments: &[&str], input: &[u8]) -> Output {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input).and_then(|()| file.rewind()).unwrap();
        self.command(arguments).stdin(file).output().unwrap()
    }

    /// Runs `cellkeep`, and gives its exit code with all that it printed.
    pub fn said(&self, arguments: &[&str]) -> (i32, String) {
        let output = self.run(arguments);
        (output.status.code().unwrap(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    }

    /// Runs `cellkeep` with `--json`, and parses what it prints.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        parse(&self.run(&[arguments, &["--json"]].concat()))
    }

    /// The report of a cell.
    #[track_caller]
    pub fn cell(&self, code: &str, flags: &[&str]) -> Value {
        parse(&self.run_with_input(&[&["exec", "--json"], flags].concat(), code.as_bytes()))
    }

    /// The result of a cell that must end well, or `""`.
    #[track_caller]
    pub fn ok(&self, code: &str) -> String {
        let report = self.cell(code, &[]);
        assert!(report["status"] == "ok" && report["saved"] == true, "{code}: {report:#}");
        report["result"].as_str().unwrap_or_default().to_owned()
    }

    /// Starts `cellkeep`, with pipes for its standard input and output.
    pub fn start(&self, arguments: &[&str]) -> Running {
        Running::start(&mut self.command(arguments))
    }

    /// The process whose pid is in that field of a JSON status.
    #[track_caller]
    pub fn process(status: &Value, field: &str) -> ProcessId {
        ProcessId::of(status[field].as_u64().unwrap_or_else(|| panic!("no {field} in {status}")) as u32).unwrap()
    }

    /// SIGKILL, with all stopped first so that none can react to another's death.
    pub fn kill(processes: &[ProcessId]) {
        for signal in [Signal::STOP, Signal::KILL] {
            processes.iter().for_each(|process| _ = process.signal(signal));
        }
        assert!(processes.iter().all(|process| process.wait_for_exit(Duration::from_secs(60))));
    }

    /// Kills a pad's keeper and guest. `flags` may name the pad.
    pub fn crash(&self, flags: &[&str]) {
        let status = self.json(&[&["status"], flags].concat());
        let fields = ["keeper_pid", "guest_pid"].into_iter().filter(|&field| !status[field].is_null());
        Self::kill(&fields.map(|field| Self::process(&status, field)).collect::<Vec<_>>());
    }

    /// Every live process that has one of this sandbox's stores in its environment.
    pub fn processes(&self) -> Vec<ProcessId> {
        let marker = format!("CELLKEEP_HOME={}/", self.root().display());
        let belongs = |entry: fs::DirEntry| {
            let process = ProcessId::of(entry.file_name().to_str()?.parse().ok()?).ok()?;
            let environment = fs::read(entry.path().join("environ")).ok()?;
            environment
                .split(|&byte| byte == 0)
                .any(|variable| variable.starts_with(marker.as_bytes()))
                .then_some(process)
        };
        fs::read_dir("/proc").unwrap().flatten().filter_map(belongs).collect()
    }

    /// How many threads of that name a process has.
    pub fn threads(process: ProcessId, name: &str) -> usize {
        let threads = fs::read_dir(format!("/proc/{}/task", process.pid)).unwrap();
        let names = threads.flat_map(|thread| fs::read_to_string(thread?.path().join("comm")));
        names.filter(|own| own.trim_end() == name).count()
    }

    /// Every file below `folder`, sorted.
    pub fn files(folder: &Path) -> Vec<PathBuf> {
        let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths.into_iter().flat_map(|path| if path.is_dir() { Self::files(&path) } else { vec![path] }).collect()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        Self::kill(&self.processes());
    }
}

#[track_caller]
fn parse(output: &Output) -> Value {
    match serde_json::from_slice(&output.stdout) {
        Ok(value) => value,
        Err(_) => panic!("no JSON, and {}: {}", output.status, String::from_utf8_lossy(&output.stderr)),
    }
}

/// A process that a test talks to. Reading a line from it is a barrier.
#[derive(Debug)]
pub struct Running {
    child: Child,
    /// Its standard input. Take it to close it.
    pub stdin: Option<ChildStdin>,
    /// Its standard output.
    pub stdout: BufReader<ChildStdout>,
}

impl Running {
    /// Starts any command, with pipes for its standard input and output.
    pub fn start(command: &mut Command) -> Self {
        let mut child = Child::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()), Vec::new()).unwrap();
        Self {
            stdin: child.process().stdin.take(),
            stdout: BufReader::new(child.process().stdout.take().unwrap()),
            child,
        }
    }

    /// Which process it is.
    pub fn id(&self) -> ProcessId {
        self.child.id()
    }

    /// The next line that it prints, without the newline.
    #[track_caller]
    pub fn line(&mut self) -> String {
        let mut line = String::new();
        assert!(self.stdout.read_line(&mut line).unwrap() > 0, "its output ended");
        line.trim_end_matches('\n').to_owned()
    }

    /// Closes its input, and gives how it ended with the rest of its output.
    pub fn finish(mut self) -> (ExitStatus, String) {
        self.stdin = None;
        let mut rest = String::new();
        self.stdout.read_to_string(&mut rest).unwrap();
        (self.child.process().wait().unwrap(), rest)
    }
}
