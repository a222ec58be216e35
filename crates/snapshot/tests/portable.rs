//! The file of a portable snapshot, and the rules of redaction.

use cellkeep_snapshot::{Caps, Part, Redactor, SigningKey, Snapshot, SnapshotError, is_secret_name, secret_values};

/// Each part is a name, what it needs, and the text in its body.
fn snapshot(parts: &[(&str, &[&str], &str)]) -> Snapshot {
    let part = |&(name, needs, text): &(&str, &[&str], &str)| Part {
        name: name.into(),
        needs: needs.iter().map(|&need| need.into()).collect(),
        redacted: false,
        body: serde_json::value::to_raw_value(&serde_json::json!({ "value": text })).unwrap(),
    };
    Snapshot { parts: parts.iter().map(part).collect(), ..Snapshot::default() }
}

fn sample() -> Snapshot {
    snapshot(&[("a", &[], r#"first \" one\"#), ("b", &["a"], "second"), ("c", &[], "third")])
}

fn names(snapshot: &Snapshot) -> Vec<&str> {
    snapshot.parts.iter().map(|part| part.name.as_str()).collect()
}

fn decode(text: &str, key: Option<&SigningKey>) -> Result<Snapshot, SnapshotError> {
    Snapshot::decode(text, Caps::default(), key)
}

/// The text with one bit of that byte changed.
fn flipped(text: &str, index: usize) -> String {
    let mut bytes = text.as_bytes().to_vec();
    bytes[index] ^= 1;
    String::from_utf8(bytes).unwrap()
}

#[test]
fn damage_to_a_part_costs_only_it_and_what_needs_it() {
    let text = sample().encode(None);
    let start = text.find('\n').unwrap() + 1;
    for index in start..start + text[start..].find(",\n").unwrap() {
        let read = decode(&flipped(&text, index), None).unwrap();
        assert_eq!(names(&read), ["c"], "byte {index}");
        assert!(read.failed[0].reason.contains("damaged") && read.failed[1].reason.contains("shares objects with a"));
    }
}

#[test]
fn no_change_to_a_signed_file_passes_and_none_to_a_head() {
    let key = SigningKey::new(b"key".into());
    let text = sample().encode(Some(&key));
    assert_eq!(names(&decode(&text, Some(&key)).unwrap()), ["a", "b", "c"]);
    assert!((0..text.len()).all(|index| decode(&flipped(&text, index), Some(&key)).is_err()));
    assert!(matches!(decode(&text, Some(&SigningKey::new(b"other".into()))), Err(SnapshotError::Altered)));
    assert!(matches!(decode(&sample().encode(None), Some(&key)), Err(SnapshotError::Unsigned)));
    assert!(matches!(decode(&text.replace(r#""c""#, r#""d""#), None), Err(SnapshotError::Damaged)));
    assert!(matches!(
        decode(&text.replace(r#""version":1"#, r#""version":2"#), None),
        Err(SnapshotError::LaterVersion(2))
    ));
}

#[test]
fn a_file_may_be_indented_and_saved_with_a_byte_order_mark_and_crlf() {
    let key = SigningKey::new(b"key".into());
    let value: serde_json::Value = serde_json::from_str(&sample().encode(Some(&key))).unwrap();
    let saved = format!("\u{feff}{value:#}").replace('\n', "\r\n");
    assert_eq!(names(&decode(&saved, Some(&key)).unwrap()), ["a", "b", "c"]);
}

#[test]
fn whatever_fits_a_cap_is_read_under_it() {
    let key = SigningKey::new(b"key".into());
    for file_bytes in 700..2200 {
        let caps = Caps { file_bytes, ..Caps::default() };
        let mut fitted =
            snapshot(&[("small", &[], ""), ("large", &[], &"x".repeat(900)), ("medium", &[], &"x".repeat(400))]);
        fitted.fit(caps);
        let text = Snapshot::read_text(fitted.encode(Some(&key)).as_bytes(), caps).unwrap();
        let read = Snapshot::decode(&text, caps, Some(&key)).unwrap();
        assert!([&["small"][..], &["small", "medium"], &["small", "large", "medium"]].contains(&&names(&read)[..]));
        assert_eq!(read.parts.len() + read.failed.len(), 3);
    }
}

#[test]
fn names_are_judged_by_whole_words() {
    let secret = "apiKey APIKey api_key_2 x-api-key apiKeys password dbPasswordHash token GITHUB_TOKEN clientSecret \
                  Authorization credentials AWS_SECRET_ACCESS_KEY MAPS_KEY SMTP_PASS dbPass accessTokens cookies";
    let plain = "key keys tokens max_tokens tokenCount tokenizer nextPageToken author sortKey publicKey PUBLIC_KEY \
                 monkey secretary PWD OLDPWD firstPass SSH_AUTH_SOCK";
    assert_eq!(Vec::from_iter(secret.split(' ').filter(|name| !is_secret_name(name))), [""; 0]);
    assert_eq!(Vec::from_iter(plain.split(' ').filter(|name| is_secret_name(name))), [""; 0]);
}

#[test]
fn only_the_secret_part_of_a_text_is_found() {
    let environment =
        [("MY_TOKEN", "from-env"), ("USE_AUTH", "true"), ("EDITOR", "some-editor"), ("SECRETS_DIR", "/run/app")];
    let redactor = Redactor::new(secret_values(environment.map(|(name, value)| (name.as_bytes(), value.as_bytes()))));
    let filler = "a1B2".repeat(9);
    let key = ["BEGIN", "END"].map(|edge| format!("-----{edge} RSA PRIVATE KEY-----")).join("\nabc\n");
    let (header, cut_short) = (key.lines().next().unwrap(), &key[..key.len() - 9]);
    let cases = [
        ("", cut_short, ""),
        ("", &key.replace('\n', r"\r\n"), r"\n"),
        ("", &key.replace("\nabc\n", &format!(" {filler} ")), " after"),
        ("['", &key.replace("\nabc\n", &format!("',\n  '{filler}',\n  '")), "']"),
        (&format!("if (text.startsWith('{header}')) wrap(`{header}\\n${{body}}`, "), &format!("sk-{filler}"), ")"),
        (
            "get(`/a?token=${token}`); open(`pg://${user}:${pass}@h`, 'pg://u:<password>@h?sig=%s', 'a://u:$PW@h')",
            "",
            "",
        ),
        ("pg://u:", "${PW:-swordfish}", "@h"),
        (r#"{"html":"<a href=\"/?token="#, r"ab\/c", r#"\">"}"#),
        (r#"fetch(url, { credentials: "include", headers: { "X-Auth": "Bearer " + token } })"#, "", ""),
        ("nextToken: 'a1b2c3'", "", ""),
        ("", "from-env", " is true in some-editor, in /run/app"),
        ("x=", &format!("sk-ant-{filler}"), ";"),
        ("é ", &format!("ghp_{filler}"), ""),
        ("", &format!("AKIA{}", "A2".repeat(8)), ","),
        ("", &format!("eyJ{filler}.eyJ{filler}.{filler}"), " "),
        ("before\n", &key, "\nafter"),
        ("redis://:", "p@ss-from-env", "@host:1/a@b"),
        ("https://host/?a=1&access_token=", "abc", "&b=2"),
        ("Authorization: Basic ", "YTpi", "\n"),
        (r"a\n", &format!("sk-{filler}"), ""),
        ("a%3D", &format!("ghp_{filler}"), ""),
        ("https://", &filler, "@host/"),
        ("A=123456\nDB_PASSWORD=", "hunter&é2", "\nB=2"),
        ("export API_KEY='", "a b", "'"),
        (r#"{"key":"a","password": ""#, r#"a\"b"#, r#"","max_tokens":"5"}"#),
        (r#"{\"password\":\""#, "abc", r#"\"}"#),
        ("Server=x;Password=", "abc", ";Port=1"),
        ("db:\r\n  password: ", "hunter2", "\r\n  port: 5432\r\n"),
        ("\u{feff}passphrase: ", "correct horse é", " # the old one"),
        ("- api-key:\t", "swordfish", ""),
        (r#"{"file":"a: 1\nclient_secret: "#, r"a\\b", r#"\nb: 2"}"#),
        ("[default]\naws_secret_access_key = ", "wJal/rX+U", "\nregion = eu"),
        ("token = Keyword.Type\npassword = b\"\"\nsecret = r'a'\npassword = ", "swordfish", ""),
        ("spring.datasource.password=", "swordfish", "\n"),
        ("login {user: ann, password: ", "hunter2", ", port: 1}"),
        ("- token: |\n    ", "one\n\n    two", "\n  next: 1"),
        ("- name: DB_PASSWORD\n  value: \"", "swordfish", "\"\n- name: MODE\n  value: fast"),
        ("password: string\ntoken: Optional[str]\nsecret: false\nauth: ${{ secrets.AUTH }}\nmax_tokens: 4096", "", ""),
        ("password: input,\ntoken: user.token\nself.token = token\nsecret = await load()\npassword:\n  min: 8", "", ""),
        (
            "Unexpected token: identifier\nauth: could not connect\nf({ token: sha256(a) })\nAuthorization: Bearer ",
            "",
            "",
        ),
        (r#"token = next(); password: string; API_KEY=$OTHER_ONE USE_AUTH=true /"token":"(.*)"/"#, "", ""),
        (r#"f(password=password); log("token: " + a + "!")"#, "", ""),
        (&format!("task-{filler} https://host:80/@a ssh://git@host the bearer of news"), "", ""),
    ];
    for (before, secret, after) in cases {
        let text = [before, secret, after].concat();
        assert_eq!(Vec::from_iter(redactor.find(&text).into_iter().map(|range| &text[range])).concat(), secret);
    }
}

#[test]
fn secrets_in_bytes_are_masked_in_place_whatever_the_encoding() {
    let redactor = Redactor::new(["from-env".to_owned()]);
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let text = |hide: fn(&str) -> String| {
        let [value, token, password, in_url] = ["from-env", &token, "hünter2", "pw"].map(hide);
        format!("\u{ff}\u{fe}{value}\0{token}\u{80}\npassword: {password}\0\u{1}redis://:{in_url}@host")
    };
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.chars().map(|character| character as u8).collect(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let mut bytes = encode(&text(str::to_owned));
        assert!(redactor.mask(&mut bytes));
        assert_eq!(bytes, encode(&text(|secret| "*".repeat(secret.chars().count()))));
    }
}

#[test]
fn noise_is_not_taken_for_a_secret() {
    let mut rng = fastrand::Rng::with_seed(6);
    for alphabet in [Vec::from_iter(0..=u8::MAX), Vec::from_iter(b'/'..=b'@')] {
        let mut noise: Vec<_> = (0..1 << 20).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
        noise.extend(b"@JWT=ABCDEF?SIG=A");
        assert!(!Redactor::default().mask(&mut noise), "{alphabet:?}");
    }
}
