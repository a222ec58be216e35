//! Real process trees, started and ended.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};

use cellkeep_process::{Child, KEEPER_NAME, Launch, ProcessId, Signal, TREE_VARIABLE, end_marked};

/// Starts a script that prints the pid of a descendant.
fn start(script: &str, mark: &str) -> (Child, ProcessId) {
    let mut command = Command::new("bash");
    command.args(["-c", script]).env(TREE_VARIABLE, mark).stdout(Stdio::piped());
    let mut child = Child::spawn(&mut command, Vec::new()).unwrap();
    let mut line = String::new();
    BufReader::new(child.process().stdout.take().unwrap()).read_line(&mut line).unwrap();
    (child, ProcessId::of(line.trim().parse().unwrap()).unwrap())
}

#[test]
fn dropping_a_child_ends_a_descendant_in_another_session() {
    let (child, descendant) = start("setsid sh -c 'echo $$; exec sleep 60' & wait", "-");
    drop(child);
    assert!(!descendant.is_alive());
}

#[test]
fn a_keeper_is_spared() {
    let (child, keeper) = start(&format!("(exec -a {KEEPER_NAME} bash -c 'echo $$; sleep 60; :') & wait"), "-");
    drop(child);
    assert!(keeper.is_alive());
    cellkeep_process::end_descendants(keeper);
    keeper.signal(Signal::KILL);
}

#[test]
fn an_orphan_is_found_by_its_mark() {
    let mark = format!("test-{}", std::process::id());
    let (mut child, orphan) = start("sh -c 'echo $$; sleep 60; :' &", &mark);
    child.process().wait().unwrap();
    assert!(orphan.is_alive());
    end_marked(&mark);
    assert!(!orphan.is_alive());
}

#[test]
fn passed_descriptors_arrive_in_order_and_a_failed_exec_is_an_error() {
    let (pairs, passed): (Vec<_>, Vec<_>) =
        (0..2).map(|_| UnixStream::pair().unwrap()).map(|(ours, theirs)| (ours, theirs.into())).unzip();
    let _child = Child::spawn(Command::new("sh").args(["-c", "printf a >&3; printf b >&4"]), passed).unwrap();
    for (mut stream, wanted) in pairs.into_iter().zip(["a", "b"]) {
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        assert_eq!(text, wanted);
    }
    let passed = vec![UnixStream::pair().unwrap().0.into()];
    assert!(Child::spawn(&mut Command::new("/no/such/program"), passed).is_err());
}

#[test]
fn a_launch_has_its_own_session_and_only_what_it_was_given() {
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let stray = rustix::io::fcntl_dupfd_cloexec(&ours, 100).unwrap();
    rustix::io::fcntl_setfd(&stray, rustix::io::FdFlags::empty()).unwrap();
    let script = "exec >&3; echo $0 $GIVEN ${CARGO-}; ls /proc/$$/fd; cut -d' ' -f6 /proc/$$/stat; :";
    let launch = |program: &str, passed| Launch {
        program: program.into(),
        arguments: ["named", "-c", script].map(Into::into).into(),
        environment: vec![("GIVEN".into(), "yes".into())],
        stdin: None,
        stderr: None,
        passed,
    };
    let mut child = launch("/bin/sh", vec![theirs.into()]).start().unwrap();
    let mut text = String::new();
    ours.read_to_string(&mut text).unwrap();
    assert_eq!(text, format!("named yes\n0\n1\n2\n3\n{}\n", child.id().pid));
    assert!(child.id().wait_for_exit(std::time::Duration::from_secs(60)));
    assert_eq!([child.end().unwrap().code(), child.end().unwrap().code()], [Some(0); 2]);
    assert_eq!(launch("/no/such/program", Vec::new()).start().unwrap_err().kind(), std::io::ErrorKind::NotFound);
}
