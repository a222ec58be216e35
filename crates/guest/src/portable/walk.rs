//! One variable's walk, breadth first, through the objects that no earlier variable has reached.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

use cellkeep_snapshot::can_be_secret;

use super::body::{Id, MASK, Node, Part, Shape, Slot, Text, json, owner};
use super::graph::Graph;
use super::guide::{Anatomy, Kind};
use super::{digits, hides, hides_in_jwk, secrets_in};
use crate::quickjs::{Content, Key, Realm, Thrown, Type, Value};

/// The least that a value takes in JSON, with its comma.
const LEAST_BYTES: usize = 2;
const MOST_STEPS_SHOWN: usize = 6;

/// Why a walk ended early.
pub(super) enum Halt {
    /// More built-ins have become known, so what has been walked may now have a name.
    Again,
    TooLarge,
    /// An object cannot come back exactly, and these are the words for it.
    Obstacle(String),
    Thrown(Thrown),
}

impl From<Thrown> for Halt {
    fn from(thrown: Thrown) -> Self {
        Self::Thrown(thrown)
    }
}

/// All that decides an object's shape.
#[derive(PartialEq, Eq, Hash)]
struct Signature {
    kind: Rc<Kind>,
    prototype: usize,
    keys: Vec<(Key, u8)>,
    is_extensible: bool,
}

/// What is worked out once for each shape.
struct Layout {
    shape: usize,
    /// For each key.
    is_secret: Vec<bool>,
    is_redacted: bool,
    /// In `{ name: "DB_PASSWORD", value }`, the property at the first place names the one at the second.
    label: Option<(usize, usize)>,
}

pub(super) struct Walk<'g> {
    realm: Realm,
    graph: &'g mut Graph,
    part: Part,
    layouts: HashMap<Signature, Rc<Layout>>,
    current: Option<Id>,
    /// Whether a secret has been replaced in the current object, or else in the variable's own value.
    is_redacted: bool,
    bytes: usize,
}

impl<'g> Walk<'g> {
    pub(super) fn new(graph: &'g mut Graph, name: &str) -> Self {
        let (realm, part) = (graph.realm, Part::new(name.to_owned(), graph.objects.len()));
        Self { realm, graph, part, layouts: HashMap::new(), current: None, is_redacted: false, bytes: 0 }
    }

    pub(super) fn run(&mut self, value: &Value) -> Result<(), Halt> {
        self.part.value = self.slot(value, hides(&self.part.name))?;
        self.part.is_redacted = self.is_redacted;
        for id in self.part.first.. {
            let Some((object, finder)) = self.graph.objects.get(id).cloned() else { break };
            (self.current, self.is_redacted) = (Some(id), false);
            let node = self.node(&object, finder)?;
            self.part.nodes.push(node);
        }
        Ok(())
    }

    pub(super) fn into_part(self) -> Part {
        self.part
    }

    /// Says where the current object is, and notes that neither it nor what led to it can travel.
    pub(super) fn explain(&mut self, words: &str) -> String {
        let words = String::from_utf8_lossy(&without_secrets(words.as_bytes())).into_owned();
        let (mut steps, mut next) = (Vec::new(), self.current);
        while let Some(id) = next {
            let (object, finder) = self.graph.objects[id].clone();
            let words = || if next == self.current { words.clone() } else { format!("an object that holds {words}") };
            self.graph.hopeless.entry(object.identity()).or_insert_with(|| (object, words()));
            steps.extend(finder.map(|finder| self.step(finder, id)));
            next = finder;
        }
        if steps.is_empty() {
            return format!("it is {words}");
        }
        let shown: String = steps.iter().rev().take(MOST_STEPS_SHOWN).map(String::as_str).collect();
        format!("{}{shown}{} is {words}", self.part.name, if steps.len() > MOST_STEPS_SHOWN { "…" } else { "" })
    }

    fn step(&self, from: Id, to: Id) -> String {
        let node = &self.part.nodes[from - self.part.first];
        let index = node.slots.iter().position(|slot| slot.references().any(|id| id == to));
        match index.map(|index| self.part.shapes[node.shape].keys.get(index)) {
            Some(Some(Slot::Text(Text(key)))) => format!(".{}", String::from_utf8_lossy(key)),
            Some(_) => "[…]".to_owned(),
            None => ".__proto__".to_owned(),
        }
    }

    fn count(&mut self, bytes: usize) -> Result<(), Halt> {
        self.bytes += bytes;
        if self.bytes > self.graph.most_bytes { Err(Halt::TooLarge) } else { Ok(()) }
    }

    fn slot(&mut self, value: &Value, is_secret: bool) -> Result<Slot, Halt> {
        Ok(match value.to_type() {
            Type::Undefined => Slot::tagged("undefined", []),
            Type::Null => Slot::Null,
            Type::Boolean(value) => Slot::Boolean(value),
            Type::Number(number) => Slot::number(number),
            Type::BigInt => Slot::tagged("bigint", [Slot::Text(self.verbatim(value)?)]),
            Type::String => self.string(value, is_secret)?,
            Type::Symbol | Type::Object => self.reference(value, is_secret)?,
        })
    }

    fn verbatim(&mut self, value: &Value) -> Result<Text, Halt> {
        let text = self.realm.with_exact_text(value, |text| Text(text.into()))?;
        self.count(text.0.len()).map(|()| text)
    }

    fn string(&mut self, value: &Value, is_secret: bool) -> Result<Slot, Halt> {
        let text = self.realm.with_exact_text(value, |text| {
            let kept =
                if is_secret && can_be_secret(text) { MASK.as_bytes().to_vec().into() } else { without_secrets(text) };
            self.is_redacted |= matches!(kept, Cow::Owned(_));
            Text(kept.into())
        })?;
        self.count(text.0.len()).map(|()| Slot::Text(text))
    }

    fn reference(&mut self, value: &Value, is_secret: bool) -> Result<Slot, Halt> {
        self.graph.secrets.extend(is_secret.then(|| value.clone()));
        if let Some(&id) = self.graph.ids.get(&value.identity()) {
            self.part.needs.extend((id < self.part.first).then(|| owner(&self.graph.parts, id)));
            return Ok(Slot::Reference([id]));
        }
        match &self.graph.guide.name_of(value)?[..] {
            [] => {
                let id = self.graph.objects.len();
                self.graph.objects.push((value.clone(), self.current));
                self.graph.ids.insert(value.identity(), id);
                Ok(Slot::Reference([id]))
            }
            [tag, key] if self.realm.text(tag)? == "symbol" => Ok(Slot::tagged("symbol", [self.string(key, false)?])),
            path => {
                path.iter().map(|word| self.verbatim(word).map(Slot::Text)).collect::<Result<_, _>>().map(Slot::Tagged)
            }
        }
    }

    fn node(&mut self, object: &Value, finder: Option<Id>) -> Result<Node, Halt> {
        if let Some((_, words)) = self.graph.hopeless.get(&object.identity()) {
            return Err(Halt::Obstacle(words.clone()));
        }
        let anatomy = self.graph.guide.take_apart(object, self.graph.most_bytes - self.bytes)?;
        let Anatomy { description, properties, .. } = &anatomy;
        let (kind, contents) = (description.kind.name.as_str(), &description.contents);
        self.count(LEAST_BYTES * (properties.len() + contents.len()))?;

        let layout = self.layout(&anatomy)?;
        let labelled = layout.label.filter(|&(label, _)| self.is_secret_label(properties[label].content.data()));
        let mut slots = Vec::with_capacity(properties.len() + contents.len());
        for (index, property) in properties.iter().enumerate() {
            let is_secret = layout.is_secret[index] || labelled.is_some_and(|(_, value)| value == index);
            slots.push(match &property.content {
                Content::Data(value) => self.slot(value, is_secret)?,
                Content::Accessor { get, set } => {
                    Slot::tagged("accessor", [self.slot(get, false)?, self.slot(set, false)?])
                }
            });
        }
        // Each of `Object.entries` is a pair that was found in an array.
        let is_in_array = || finder.is_some_and(|finder| self.graph.objects[finder].0.class() == object.class());
        let has_entries = kind == "Map" || (kind == "Array" && contents.len() == 2 && is_in_array());
        for (index, content) in contents.iter().enumerate() {
            let is_secret = has_entries && index % 2 == 1 && self.is_secret_label(contents.get(index - 1));
            slots.push(if description.is_binary {
                Slot::Text(self.verbatim(content)?)
            } else {
                self.slot(content, is_secret)?
            });
        }
        let is_redacted = self.is_redacted || layout.is_redacted || description.is_redacted;
        Ok(Node { shape: layout.shape, slots, is_redacted, is_hidden: false })
    }

    fn is_secret_label(&self, label: Option<&Value>) -> bool {
        let label = label.filter(|label| label.to_type() == Type::String);
        label.is_some_and(|label| self.realm.with_text(label, |name| hides(&name)).unwrap_or(true))
    }

    fn layout(&mut self, anatomy: &Anatomy) -> Result<Rc<Layout>, Halt> {
        let Anatomy { description, prototype, properties, is_extensible } = anatomy;
        let signature = Signature {
            kind: description.kind.clone(),
            prototype: prototype.identity(),
            keys: properties.iter().map(|property| (property.key.clone(), property.attributes)).collect(),
            is_extensible: *is_extensible,
        };
        if let Some(layout) = self.layouts.get(&signature) {
            return Ok(layout.clone());
        }
        let (mut keys, mut is_secret, mut label, mut labelled) = (Vec::new(), Vec::new(), None, None);
        let is_jwk =
            properties.iter().any(|property| self.realm.key_name(&property.key).is_ok_and(|name| name == "kty"));
        for (index, property) in properties.iter().enumerate() {
            let (key, name) = (self.realm.key_value(&property.key)?, self.realm.key_name(&property.key)?);
            is_secret.push(hides(&name) || (is_jwk && hides_in_jwk(&name)));
            // A password that is "password" must not cost the property its name.
            let is_word =
                key.to_type() == Type::String && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
            keys.push(if is_secret[index] && is_word { Slot::text(&name) } else { self.slot(&key, false)? });
            let is = |word: &str| name.eq_ignore_ascii_case(word).then_some(index);
            (label, labelled) = (label.or(is("name")).or(is("key")), labelled.or(is("value")));
        }
        let Kind { name, detail, secrecy } = &*description.kind;
        let (kind, detail, prototype) = (name.clone(), detail.clone().and_then(json), self.slot(prototype, false)?);
        let (attributes, extensible, secrecy) = (digits(properties), *is_extensible, *secrecy);
        let layout = Layout {
            shape: self.part.shapes.len(),
            is_secret,
            is_redacted: self.is_redacted,
            label: label.zip(labelled),
        };
        self.part.shapes.push(Shape { kind, prototype, keys, attributes, extensible, detail, secrecy });
        Ok(self.layouts.entry(signature).or_insert(Rc::new(layout)).clone())
    }
}

/// It is borrowed if it had none.
fn without_secrets(text: &[u8]) -> Cow<'_, [u8]> {
    let secrets = secrets_in(text);
    if secrets.is_empty() {
        return text.into();
    }
    let (mut kept, mut end) = (Vec::new(), 0);
    for secret in secrets {
        kept.extend_from_slice(&text[end..secret.start]);
        kept.extend_from_slice(MASK.as_bytes());
        end = secret.end;
    }
    kept.extend_from_slice(&text[end..]);
    kept.into()
}
