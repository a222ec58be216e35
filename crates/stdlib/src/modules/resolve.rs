//! From a specifier to a file, by Node's rules, with the endings that TypeScript lets one leave out.

use std::path::Path;

use cellkeep_guest::{Access, OpError, OpResult, OpTable, OpValue, record};
use oxc_resolver::{
    ModuleType, Resolution, ResolveError, ResolveOptions, Resolver, TsconfigDiscovery, TsconfigOptions,
    TsconfigReferences,
};
use serde::Deserialize;
use url::{Position, Url};

const EXTENSIONS: [&str; 7] = [".js", ".json", ".node", ".ts", ".mts", ".mjs", ".cjs"];

/// TypeScript sources name each other by the files that they would compile to.
const SOURCE_ENDINGS: [(&str, &str); 3] = [(".js", ".ts"), (".mjs", ".mts"), (".cjs", ".cts")];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Import,
    Require,
}

/// They share a cache of the file system, which only a package's own requests may rely on.
struct Resolvers {
    import: Resolver,
    require: Resolver,
}

pub(super) fn register(table: &mut OpTable) {
    let resolvers = std::cell::LazyCell::new(Resolvers::new);
    table.call(
        "modules.resolve",
        Access::Read,
        move |_, (specifier, directory, kind, is_from_package): (String, String, Kind, bool)| {
            let resolve = || resolvers.resolve(&specifier, Path::new(&directory), kind);
            if is_from_package && let Ok(found) = resolve() {
                return Ok(found);
            }
            resolvers.import.clear_cache();
            resolve()
        },
    );
    table.call("modules.url", Access::Pure, |_, (path,): (String,)| {
        Ok(Url::from_file_path(path).ok().map(String::from))
    });
}

impl Resolvers {
    fn new() -> Self {
        let options = |condition| ResolveOptions {
            condition_names: ["node", condition, "module-sync"].map(String::from).into(),
            extensions: EXTENSIONS.map(String::from).into(),
            builtin_modules: true,
            module_type: true,
            node_path: false,
            ..ResolveOptions::default()
        };
        let import = Resolver::new(options("import"));
        Self { require: import.clone_with_options(options("require")), import }
    }

    fn resolve(&self, specifier: &str, directory: &Path, kind: Kind) -> OpResult<OpValue> {
        let is_url =
            kind == Kind::Import && ["./", "../", "/", "file:"].iter().any(|start| specifier.starts_with(start));
        let (wanted, suffix) =
            if is_url { as_path(specifier, directory)? } else { (specifier.to_owned(), String::new()) };
        match self.find(&wanted, directory, kind) {
            Ok(found) => Ok(record! {
                "path": &*found.path().to_string_lossy(),
                "suffix": suffix,
                "isEsModule": found.module_type() == Some(ModuleType::Module),
            }),
            Err(ResolveError::Builtin { resolved, .. }) => Ok(record! { "builtIn": resolved }),
            Err(error) => Err(explain(error, &wanted, kind)),
        }
    }

    fn find(&self, wanted: &str, directory: &Path, kind: Kind) -> Result<Resolution, ResolveError> {
        let resolver = if kind == Kind::Import { &self.import } else { &self.require };
        let attempt = |resolver: &Resolver| {
            look_up(resolver, directory, wanted).or_else(|error| {
                let source =
                    SOURCE_ENDINGS.iter().find_map(|(output, source)| Some([wanted.strip_suffix(output)?, source]));
                source.and_then(|source| look_up(resolver, directory, &source.concat()).ok()).ok_or(error)
            })
        };
        attempt(resolver)
            .or_else(|error| with_tsconfig(resolver, directory).and_then(|aliased| attempt(&aliased).ok()).ok_or(error))
    }
}

/// The resolver takes `?` and `#` in a specifier for a URL's, so a path that has them is given as the place to start from.
fn look_up(resolver: &Resolver, directory: &Path, wanted: &str) -> Result<Resolution, ResolveError> {
    if wanted.contains(['?', '#']) && ["./", "../", "/"].iter().any(|start| wanted.starts_with(start)) {
        // A plain `.` would match only a folder.
        return resolver.resolve(directory.join(wanted), if wanted.ends_with('/') { "." } else { "./_/.." });
    }
    resolver.resolve(directory, wanted)
}

/// A resolver that knows the `paths` and `baseUrl` of the project that `directory` is in.
fn with_tsconfig(resolver: &Resolver, directory: &Path) -> Option<Resolver> {
    if directory.iter().any(|part| part == "node_modules") {
        return None;
    }
    let config_file = directory.ancestors().map(|folder| folder.join("tsconfig.json")).find(|file| file.is_file())?;
    let tsconfig = TsconfigDiscovery::Manual(TsconfigOptions { config_file, references: TsconfigReferences::Auto });
    Some(resolver.clone_with_options(ResolveOptions { tsconfig: Some(tsconfig), ..resolver.options().clone() }))
}

/// The path that a URL names, and its query and fragment.
fn as_path(specifier: &str, directory: &Path) -> OpResult<(String, String)> {
    let parts = || {
        // Outside a cell there is no working directory, and specifiers are absolute.
        let url = Url::from_directory_path(Path::new("/").join(directory)).ok()?.join(specifier).ok()?;
        Some((url.to_file_path().ok()?.to_str()?.to_owned(), url[Position::AfterPath..].to_owned()))
    };
    parts().ok_or_else(|| {
        OpError::of_kind("TypeError", format_args!("'{specifier}' is not the URL of a local file"))
            .with("code", "ERR_INVALID_MODULE_SPECIFIER")
    })
}

fn explain(error: ResolveError, wanted: &str, kind: Kind) -> OpError {
    let code = match &error {
        ResolveError::NotFound(_) => {
            let code = if kind == Kind::Import { "ERR_MODULE_NOT_FOUND" } else { "MODULE_NOT_FOUND" };
            return OpError::new(format_args!("Cannot find module '{wanted}'")).with("code", code);
        }
        ResolveError::Json(json) => {
            return OpError::new(format_args!("Invalid package config {}: {}", json.path.display(), json.message))
                .with("code", "ERR_INVALID_PACKAGE_CONFIG");
        }
        ResolveError::PackagePathNotExported { .. } => "ERR_PACKAGE_PATH_NOT_EXPORTED",
        ResolveError::PackageImportNotDefined(..) => "ERR_PACKAGE_IMPORT_NOT_DEFINED",
        ResolveError::InvalidPackageTarget(..) => "ERR_INVALID_PACKAGE_TARGET",
        ResolveError::InvalidPackageConfig(_)
        | ResolveError::InvalidPackageConfigDefault(_)
        | ResolveError::InvalidPackageConfigDirectory(_) => "ERR_INVALID_PACKAGE_CONFIG",
        _ => "ERR_INVALID_MODULE_SPECIFIER",
    };
    OpError::new(format_args!("Cannot resolve '{wanted}': {error}")).with("code", code)
}
