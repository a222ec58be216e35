//! Asking `js/portable/describe.js` what an object is.

use std::collections::HashMap;
use std::rc::Rc;

use super::body::Secrecy;
use super::walk::Halt;
use crate::quickjs::{Content, JsResult, Key, Property, Realm, Value};

/// What an object is, beside its prototype and its properties.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Kind {
    pub(super) name: String,
    /// As JSON.
    pub(super) detail: Option<String>,
    pub(super) secrecy: Secrecy,
}

/// An object, taken apart: see `Description` in `format.d.ts`.
#[derive(Debug, Clone)]
pub(super) struct Description {
    pub(super) kind: Rc<Kind>,
    pub(super) contents: Vec<Value>,
    stack: Option<Value>,
    skipped: usize,
    is_complete: bool,
    pub(super) is_binary: bool,
    pub(super) is_redacted: bool,
}

/// All of an object that travels.
pub(super) struct Anatomy {
    pub(super) description: Description,
    pub(super) prototype: Value,
    pub(super) properties: Vec<Property>,
    pub(super) is_extensible: bool,
}

pub(super) struct Guide {
    realm: Realm,
    describe: Value,
    name_of: Value,
    /// The engine's own numbers for plain objects and for arrays.
    ordinary_classes: [u32; 2],
    length: Key,
    constructor: Key,
    /// Most objects are mere data, and the answer for one holds for all of its class and prototype.
    of_mere_data: HashMap<(u32, usize), (Value, Description)>,
}

impl Guide {
    pub(super) fn new(realm: Realm, guide: &Value) -> JsResult<Self> {
        Ok(Self {
            realm,
            describe: realm.get(guide, "describe")?,
            name_of: realm.get(guide, "nameOf")?,
            ordinary_classes: [realm.object()?.class(), realm.array(Vec::new())?.class()],
            length: realm.key("length"),
            constructor: realm.key("constructor"),
            of_mere_data: HashMap::new(),
        })
    }

    /// The words of the slot for a built-in or a registered symbol, and none for anything else.
    pub(super) fn name_of(&self, value: &Value) -> JsResult<Vec<Value>> {
        self.realm.items(&self.realm.call(&self.name_of, std::slice::from_ref(value))?)
    }

    /// `room` is how many more values the variable can take.
    pub(super) fn take_apart(&mut self, object: &Value, room: usize) -> Result<Anatomy, Halt> {
        let realm = self.realm;
        if !object.is_object() {
            let (description, properties) = (self.describe(object)?, Vec::new());
            return Ok(Anatomy { description, prototype: Value::NULL, properties, is_extensible: true });
        }
        let (description, mut properties) = if self.ordinary_classes.contains(&object.class()) {
            self.describe_ordinary(object)?
        } else {
            let description = self.describe(object)?;
            // Even passing over the indices of a typed array takes time and memory.
            if description.skipped > room {
                return Err(Halt::TooLarge);
            }
            let properties = realm.own_properties(object, description.skipped)?;
            (description, properties)
        };
        if !description.is_complete && realm.has_private_members(object)? {
            return Err(Halt::Obstacle("an object with private members".to_owned()));
        }
        if let Some(stack) = &description.stack {
            set_stack(&mut properties, realm.key("stack"), stack.clone());
        }
        let (prototype, is_extensible) = (realm.prototype(object)?, realm.is_extensible(object)?);
        Ok(Anatomy { description, prototype, properties, is_extensible })
    }

    fn describe_ordinary(&mut self, object: &Value) -> Result<(Description, Vec<Property>), Halt> {
        let (mut properties, prototype) = (self.realm.own_properties(object, 0)?, self.realm.prototype(object)?);
        let is_array = object.class() == self.ordinary_classes[1];
        let elements = if is_array { self.take_elements(&mut properties) } else { Vec::new() };
        // Prototypes and modules, which need a closer look, have a `constructor` or a hidden property.
        let is_mere_data = is_array || properties.iter().all(|it| it.is_plain() && it.key != self.constructor);
        let key = (object.class(), prototype.identity());
        let mut description = match self.of_mere_data.get(&key).filter(|_| is_mere_data) {
            Some((_, known)) => known.clone(),
            None => self.describe(object)?,
        };
        if is_mere_data && !description.is_complete {
            self.of_mere_data.entry(key).or_insert_with(|| (prototype, description.clone()));
        }
        if is_array {
            description.contents = elements;
        }
        Ok((description, properties))
    }

    /// Takes an array's elements out of its properties, unless it has a hole, or an element that is not plain.
    fn take_elements(&self, properties: &mut Vec<Property>) -> Vec<Value> {
        // Indices come first, and `length` follows them.
        let count = properties.iter().take_while(|property| property.is_plain()).count();
        let is_dense = properties.get(count).is_some_and(|next| {
            next.key == self.length && next.content.data().and_then(Value::as_number) == Some(count as f64)
        });
        let elements = properties.drain(..if is_dense { count } else { 0 });
        elements.filter_map(|element| element.content.data().cloned()).collect()
    }

    fn describe(&self, object: &Value) -> Result<Description, Halt> {
        let realm = self.realm;
        let answer = realm.call(&self.describe, std::slice::from_ref(object))?;
        if !answer.is_object() {
            return Err(if answer.is_undefined() { Halt::Again } else { Halt::Obstacle(realm.text(&answer)?) });
        }
        let field = |name| realm.get(&answer, name);
        let text = |name| field(name).and_then(|value| (!value.is_undefined()).then(|| realm.text(&value)).transpose());
        let flag = |name| field(name).map(|value| value.as_boolean() == Some(true));
        let secrecy = match text("secrecy")?.as_deref() {
            Some("whole") => Secrecy::Whole,
            Some("code") => Secrecy::Code,
            _ => Secrecy::Strings,
        };
        Ok(Description {
            kind: Rc::new(Kind { name: text("kind")?.unwrap_or_default(), detail: text("detail")?, secrecy }),
            contents: realm.items(&field("contents")?)?,
            stack: realm.items(&field("stack")?)?.pop(),
            skipped: field("skipped")?.as_number().unwrap_or(0.0) as usize,
            is_complete: flag("isComplete")?,
            is_binary: flag("isBinary")?,
            is_redacted: flag("isRedacted")?,
        })
    }
}

/// An error's stack travels as data, even where it was inherited or an accessor.
fn set_stack(properties: &mut Vec<Property>, key: Key, stack: Value) {
    let property = Property { key, attributes: Property::HIDDEN, content: Content::Data(stack) };
    match properties.iter_mut().find(|own| own.key == property.key) {
        Some(own) if own.content.data().is_some() => own.content = property.content,
        Some(own) => *own = property,
        None => properties.insert(0, property),
    }
}
