//! The cache of `npm:` packages, which the user's own `npm` fills.
//!
//! Each package gets a project of its own, `name@version`, which appears whole or not at all. A range
//! or a tag is a link to the version that it first meant. Nothing is locked: of two installs, the
//! first to finish is kept.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use cellkeep_guest::{Access, OpContext, OpError, OpResult, OpTable, OpValue, Operation, record};
use cellkeep_process::Child;
use sha2::{Digest, Sha256};

use crate::environment::{Environment, Settings};

/// These overrule whatever the user's settings say.
const FLAGS: [&str; 10] = [
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    "--no-update-notifier",
    "--no-bin-links",
    "--no-global",
    "--location=project",
    "--no-dry-run",
    "--no-package-lock-only",
    "--loglevel=error",
];

const STAGING_PREFIX: &str = ".installing-";
/// An install that is this old has lost its guest.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
const EXIT_CHECK: Duration = Duration::from_millis(10);
const COMPLAINT_LINES: usize = 12;

/// A package's name, its version, range or tag, and the folder of the code that asks for it.
type Wanted = (String, String, PathBuf);

pub(super) fn register(table: &mut OpTable) {
    table.call("npm.find", Access::Read, |_, (wanted,): (Wanted,)| Ok(Package::new(wanted)?.find()));
    table.spawn("npm.install", Access::Effect, |context, (wanted, settings): (Wanted, Settings)| {
        let package = Package::new(wanted)?;
        Ok(Operation::new(package.description(), package.install(npm(context, settings))))
    });
    table.call("npm.installSync", Access::Effect, |context, (wanted, settings): (Wanted, Settings)| {
        context.block_on(Package::new(wanted)?.install(npm(context, settings)))
    });
}

fn npm(context: &OpContext<'_>, settings: Settings) -> Command {
    Environment::of_caller(context).with(&settings).command("npm")
}

#[derive(Debug)]
struct Package {
    name: String,
    version: String,
    /// The project's `.npmrc`. It may name another registry, so it gets a cache of its own.
    settings_file: Option<PathBuf>,
    cache: PathBuf,
}

impl Package {
    fn new((name, version, directory): Wanted) -> OpResult<Self> {
        if !is_name(&name) || !is_version(&version) {
            let message = format!("npm:{name}@{version} is not of the form npm:name@version/subpath");
            return Err(OpError::of_kind("TypeError", message).with("code", "ERR_INVALID_MODULE_SPECIFIER"));
        }
        let home = std::env::var_os("CELLKEEP_HOME")
            .ok_or_else(|| OpError::new("`npm:` needs a folder for its cache: set CELLKEEP_HOME"))?;
        let is_project =
            |folder: &&Path| ["package.json", "node_modules"].iter().any(|name| folder.join(name).exists());
        let project = directory.ancestors().find(is_project).unwrap_or(&directory);
        let settings_file = Some(project.join(".npmrc")).filter(|file| file.is_file());
        let cache = settings_file.as_ref().map_or_else(
            || "default".to_owned(),
            |file| {
                hex_simd::encode_to_string(
                    &Sha256::digest(file.as_os_str().as_bytes())[..8],
                    hex_simd::AsciiCase::Lower,
                )
            },
        );
        Ok(Self { name, version, settings_file, cache: Path::new(&home).join("npm").join(cache) })
    }

    fn description(&self) -> String {
        format!("npm install {}@{}", self.name, self.version)
    }

    fn folder_name(&self, version: &str) -> String {
        format!("{}@{version}", self.name.replace('/', "+"))
    }

    /// Its project and its exact version, if it is installed.
    fn find(&self) -> Option<OpValue> {
        let project = self.cache.join(self.folder_name(&self.version)).canonicalize().ok()?;
        let project = project.to_str()?;
        Some(record! { "project": project, "version": project.rsplit_once('@')?.1 })
    }

    async fn install(self, npm: Command) -> OpResult<()> {
        let description = self.description();
        let outcome = async {
            let staging = Staging::new(&self.cache)?;
            self.run(npm, &staging.0).await?;
            tokio::task::spawn_blocking(move || self.publish(&staging.0)).await?
        };
        let failure =
            |error| OpError::new(format_args!("{description} failed: {error}")).with("code", "ERR_NPM_INSTALL");
        outcome.await.map_err(failure)
    }

    async fn run(&self, mut npm: Command, project: &Path) -> io::Result<()> {
        let (log, settings_link) = (project.join("npm.log"), project.join(".npmrc"));
        fs::write(project.join("package.json"), "{}\n")?;
        if let Some(file) = &self.settings_file {
            symlink(file, &settings_link)?;
        }
        npm.arg("install").args(FLAGS).arg("--prefix").arg(project).arg(format!("{}@{}", self.name, self.version));
        npm.current_dir(project).stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log)?);
        let mut child = Child::spawn(&mut npm, Vec::new()).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => io::Error::other("there is no `npm` on PATH. Install Node.js, which brings it"),
            _ => error,
        })?;
        let status = loop {
            match child.process().try_wait()? {
                Some(status) => break status,
                None => tokio::time::sleep(EXIT_CHECK).await,
            }
        };
        if !status.success() {
            let complaint = String::from_utf8_lossy(&fs::read(log)?).into_owned();
            let lines: Vec<_> = complaint.lines().take(COMPLAINT_LINES).collect();
            return Err(io::Error::other(format!("{status}\n{}", lines.join("\n"))));
        }
        if self.settings_file.is_some() {
            fs::remove_file(settings_link)?;
        }
        fs::remove_file(log)
    }

    fn publish(&self, project: &Path) -> io::Result<()> {
        let manifest = fs::read_to_string(project.join("node_modules").join(&self.name).join("package.json")).ok();
        let version = manifest.and_then(|text| {
            let manifest: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
            manifest["version"].as_str().filter(|version| is_version(version)).map(str::to_owned)
        });
        let version = version.ok_or_else(|| io::Error::other("npm left no package with a version"))?;
        // Otherwise a power cut could leave empty files under the final name.
        rustix::fs::syncfs(File::open(project)?)?;
        let exact = self.folder_name(&version);
        unless_there(fs::rename(project, self.cache.join(&exact)))?;
        unless_there(symlink(exact, self.cache.join(self.folder_name(&self.version))))
    }
}

fn unless_there(outcome: io::Result<()>) -> io::Result<()> {
    use io::ErrorKind::{AlreadyExists, DirectoryNotEmpty};
    outcome.or_else(|error| if matches!(error.kind(), AlreadyExists | DirectoryNotEmpty) { Ok(()) } else { Err(error) })
}

/// Whether npm would take it for a name in its registry, and not for a flag or a file.
fn is_name(name: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|first| !matches!(first, '.' | '-'))
            && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.~".contains(letter))
    };
    match name.strip_prefix('@') {
        Some(scoped) => scoped.split_once('/').is_some_and(|(scope, rest)| is_word(scope) && is_word(rest)),
        None => is_word(name),
    }
}

/// Whether npm would take it for a version, a range or a tag, and not for a file or a URL.
fn is_version(version: &str) -> bool {
    version.starts_with(|first| first != '.')
        && version.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.+^~<>=*| ".contains(letter))
        && ![".tgz", ".tar", ".gz"].iter().any(|ending| version.ends_with(ending))
}

/// A folder to install in. Dropping it removes it, unless it has been renamed.
#[derive(Debug)]
struct Staging(PathBuf);

impl Staging {
    fn new(cache: &Path) -> io::Result<Self> {
        let path = cache.join(format!(
            "{STAGING_PREFIX}{:x}",
            getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?
        ));
        DirBuilder::new().recursive(true).mode(0o700).create(&path)?;
        for entry in fs::read_dir(cache)?.flatten() {
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            if entry.file_name().as_bytes().starts_with(STAGING_PREFIX.as_bytes()) && age() > Some(ABANDONED_AFTER) {
                drop(Self(entry.path()));
            }
        }
        Ok(Self(path))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
