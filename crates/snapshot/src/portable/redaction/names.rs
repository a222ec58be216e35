//! Which names say that what they hold is secret.

use std::collections::BTreeSet;

/// Secret wherever they stand in a name.
const SECRET_WORDS: &[&str] =
    &["password", "passwords", "passwd", "passphrase", "secret", "secrets", "credential", "credentials", "apikey"];

/// Secret as a name's last word: `authToken` is one, and `tokenCount` is not.
const SECRET_ENDINGS: &[&str] = &["token", "auth", "authorization", "bearer", "jwt", "cookie", "cookies", "pgpassword"];

/// Before `token`, these mean a place in a listing.
const PAGING_WORDS: &[&str] = &["page", "pagination", "continuation", "cursor", "next"];

/// Before `key`, these make it secret. Most other keys index something.
const KEY_WORDS: &[&str] = &[
    "access",
    "account",
    "admin",
    "anthropic",
    "api",
    "app",
    "auth",
    "aws",
    "client",
    "decryption",
    "encryption",
    "hmac",
    "license",
    "master",
    "openai",
    "private",
    "service",
    "session",
    "signing",
    "ssh",
    "stripe",
    "subscription",
];

/// In capitals, as environment variables are written, any `_KEY` is secret except after these.
const INDEX_WORDS: &[&str] = &["cache", "foreign", "partition", "primary", "public", "sort", "storage"];

/// As a variable's last word, these mean that it says where secrets are kept or how. Its value, such as
/// `/home/ann` or `default`, is common in other data.
const DESCRIBING_WORDS: &[&str] =
    &["backend", "dir", "directory", "file", "helper", "name", "path", "policy", "provider", "region", "store", "type"];

/// What requests hold under a secret name: the `credentials` modes of `fetch`, and schemes that wait for their token.
const PUBLIC_VALUES: &[&str] = &["", "include", "omit", "same-origin", "Basic ", "Bearer "];

/// A shorter value of an environment variable, such as `true`, would be found everywhere.
const SHORTEST_VALUE: usize = 6;

/// The words of `apiKey`, `APIKey` or `api_key_2`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in name.split(|character: char| !character.is_ascii_alphabetic()).filter(|run| !run.is_empty()) {
        let (letters, mut start) = (run.as_bytes(), 0);
        for index in 1..letters.len() {
            let ends_capitals = letters.get(index + 1).is_some_and(u8::is_ascii_lowercase);
            if letters[index].is_ascii_uppercase() && (letters[index - 1].is_ascii_lowercase() || ends_capitals) {
                words.push(run[start..index].to_ascii_lowercase());
                start = index;
            }
        }
        words.push(run[start..].to_ascii_lowercase());
    }
    words
}

/// Whether what a variable, property or key of that name holds is secret.
pub fn is_secret_name(name: &str) -> bool {
    const LONGEST_NAME: usize = 100;
    if name.len() > LONGEST_NAME {
        return false;
    }
    let words = words(name);
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let is_in_capitals = !name.contains(|character: char| character.is_ascii_lowercase());
    words.iter().any(|word| SECRET_WORDS.contains(word))
        || match words[..] {
            [.., before, "token"] => !PAGING_WORDS.contains(&before),
            [.., before, "key"] => KEY_WORDS.contains(&before) || (is_in_capitals && !INDEX_WORDS.contains(&before)),
            [.., "api" | "private", "keys"] => true,
            [.., "access" | "api" | "auth" | "refresh", "tokens"] => true,
            [.., "admin" | "db" | "root" | "smtp" | "user", "pass" | "pwd"] => true,
            [.., _, "pass" | "pwd"] => is_in_capitals,
            [.., last] => SECRET_ENDINGS.contains(&last),
            [] => false,
        }
}

/// Whether a string needs hiding where it stands under a secret name.
pub fn can_be_secret(value: &[u8]) -> bool {
    PUBLIC_VALUES.iter().all(|public| public.as_bytes() != value)
}

/// The values of the secret-like variables in an environment.
pub fn secret_values<'a>(environment: impl IntoIterator<Item = (&'a [u8], &'a [u8])>) -> BTreeSet<String> {
    let secret = |(name, value): (&[u8], &[u8])| {
        let name = String::from_utf8_lossy(name);
        let describes = || words(&name).last().is_some_and(|last| DESCRIBING_WORDS.contains(&last.as_str()));
        let is_secret = value.len() >= SHORTEST_VALUE && can_be_secret(value) && is_secret_name(&name) && !describes();
        is_secret.then(|| String::from_utf8_lossy(value).into_owned())
    };
    environment.into_iter().filter_map(secret).collect()
}
