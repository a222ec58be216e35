//! Turns variables into parts. Each object gets a number, and belongs to the first variable that reaches it.

use std::collections::{HashMap, HashSet};

use cellkeep_protocol::Stream;

use super::body::{Id, Part, Secrecy, json};
use super::guide::{Anatomy, Guide};
use super::hiding::{hide_below, mark_redacted};
use super::walk::{Halt, Walk};
use crate::host::Host;
use crate::natives::Arguments;
use crate::quickjs::{JsResult, Realm, Value};
use crate::{OpValue, record};

/// What the variables so far have led to. It holds each object that it knows by address, so that no other takes that.
pub(super) struct Graph {
    pub(super) realm: Realm,
    pub(super) guide: Guide,
    /// A variable that is sure to be larger is given up early.
    pub(super) most_bytes: usize,
    pub(super) parts: Vec<Part>,
    /// Each object by its number, with the one through which it was found.
    pub(super) objects: Vec<(Value, Option<Id>)>,
    pub(super) ids: HashMap<usize, Id>,
    /// What was found under a secret name.
    pub(super) secrets: Vec<Value>,
    /// What is known not to travel, and the words for it, so that many aliases do not each walk it.
    pub(super) hopeless: HashMap<usize, (Value, String)>,
}

/// Prints each part's body as a line, so that no one message has to hold them all.
pub(crate) fn encode_graph(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let (realm, most_bytes, mut failed) = (host.realm, args.number(2) as usize, Vec::new());
    let (parts, objects, ids, secrets, hopeless) = Default::default();
    let mut graph =
        Graph { realm, guide: Guide::new(realm, &args[1])?, most_bytes, parts, objects, ids, secrets, hopeless };
    for variable in realm.items(&args[0])? {
        let (name, value) = (realm.text(&realm.get(&variable, "name")?)?, realm.get(&variable, "value")?);
        let origin = realm.get(&variable, "origin")?;
        if !origin.is_undefined() {
            graph.add_import(name, &origin, value)?;
        } else if let Err(reason) = graph.add(&name, &value) {
            failed.push(record! { "name": name, "reason": reason });
        }
    }
    let secrets = graph.secret_ids();
    hide_below(&mut graph.parts, secrets);
    mark_redacted(&mut graph.parts, graph.objects.len());

    let print = |bytes: &[u8]| host.link.borrow_mut().print(host.tasks.current(), Stream::Stdout, bytes);
    print(b"\n");
    let listed = graph.parts.iter().map(|part| {
        print(&serde_json::to_vec(part).expect("plain data encodes"));
        print(b"\n");
        let needs = OpValue::from_iter(part.needs.iter().map(|&place| graph.parts[place].name.as_str()));
        record! { "name": part.name.as_str(), "needs": needs, "redacted": part.is_redacted }
    });
    realm.copy_in(record! { "parts": OpValue::from_iter(listed), "failed": OpValue::List(failed) })
}

impl Graph {
    fn add_import(&mut self, name: String, origin: &Value, value: Value) -> JsResult<()> {
        let import = json(self.realm.text(origin)?);
        self.parts.push(Part { import, ..Part::new(name, self.objects.len()) });
        // It takes a number even if nothing can refer to it.
        if value.is_object() {
            self.ids.entry(value.identity()).or_insert(self.objects.len());
        }
        self.objects.push((value, None));
        Ok(())
    }

    /// Says why not, if it cannot travel. Its objects are then free for other variables.
    fn add(&mut self, name: &str, value: &Value) -> Result<(), String> {
        loop {
            let (first, mut walk) = (self.objects.len(), Walk::new(self, name));
            let reason = match walk.run(value) {
                Ok(()) => {
                    let part = walk.into_part();
                    self.parts.push(part);
                    return Ok(());
                }
                Err(Halt::Again) => None,
                Err(Halt::TooLarge) => Some(self.give_up(value)),
                Err(Halt::Obstacle(words)) => Some(walk.explain(&words)),
                Err(Halt::Thrown(thrown)) => {
                    let reason = walk.explain("too large for the memory that is left");
                    self.realm.catch(thrown);
                    Some(reason)
                }
            };
            for (object, _) in self.objects.drain(first..) {
                self.ids.remove(&object.identity());
            }
            reason.map_or(Ok(()), Err)?;
        }
    }

    /// The objects that travel and are under a secret name, which may be in a variable that does not.
    fn secret_ids(&mut self) -> Vec<Id> {
        let (mut ids, mut left_behind) = (Vec::new(), HashSet::new());
        for index in 0.. {
            let Some(secret) = self.secrets.get(index).cloned() else { break };
            if let Some(&id) = self.ids.get(&secret.identity()) {
                ids.push(id);
            } else if left_behind.insert(secret.identity())
                && let Err(Halt::Thrown(thrown)) = self.note_secrets_in(&secret)
            {
                self.realm.catch(thrown);
            }
        }
        ids
    }

    fn note_secrets_in(&mut self, object: &Value) -> Result<(), Halt> {
        let is_built_in = !self.guide.name_of(object)?.is_empty();
        if !is_built_in
            && let Anatomy { description, properties, .. } = self.guide.take_apart(object, self.most_bytes)?
            && description.kind.secrecy != Secrecy::Code
        {
            let held = properties.iter().filter_map(|property| property.content.data()).chain(&description.contents);
            self.secrets.extend(held.filter(|value| value.is_object()).cloned());
        }
        Ok(())
    }

    fn give_up(&mut self, value: &Value) -> String {
        let words = format!("over the cap of {} bytes for a variable", self.most_bytes);
        if value.is_object() {
            self.hopeless.insert(value.identity(), (value.clone(), words.clone()));
        }
        format!("it is {words}")
    }
}
