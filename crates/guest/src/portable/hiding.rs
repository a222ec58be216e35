//! What is secret because of where it is. An object may be reached by an innocent name first, so this comes last.

use std::collections::HashSet;

use cellkeep_snapshot::can_be_secret;

use super::body::{Id, MASK, Part, Secrecy, Slot, Text, owner};

/// Replaces every string below the objects that were found under a secret name.
pub(super) fn hide_below(parts: &mut [Part], mut waiting: Vec<Id>) {
    let mut reached = HashSet::new();
    while let Some(id) = waiting.pop() {
        let Part { first, shapes, nodes, .. } = &mut parts[owner(parts, id)];
        // An imported value has no node.
        let Some(node) = nodes.get_mut(id - *first).filter(|_| reached.insert(id)) else { continue };
        let shape = &shapes[node.shape];
        if shape.secrecy == Secrecy::Code {
            continue;
        }
        for (index, slot) in node.slots.iter_mut().enumerate() {
            waiting.extend(slot.references());
            let is_map_key = shape.kind == "Map" && index.checked_sub(shape.keys.len()).is_some_and(|at| at % 2 == 0);
            if matches!(slot, Slot::Text(Text(text)) if can_be_secret(text)) && !is_map_key {
                (*slot, node.is_redacted) = (Slot::text(MASK), true);
            }
        }
        node.is_hidden = shape.secrecy == Secrecy::Whole;
        node.is_redacted |= node.is_hidden;
    }
}

/// Marks each variable from which a replaced secret can be reached. The parts hold `count` objects.
pub(super) fn mark_redacted(parts: &mut [Part], count: usize) {
    let nodes =
        || parts.iter().flat_map(|part| (part.first..).zip(&part.nodes).map(move |(id, node)| (part, id, node)));
    let mut waiting: Vec<_> = nodes().filter(|(.., node)| node.is_redacted).map(|(_, id, _)| id).collect();
    if waiting.is_empty() {
        return;
    }
    let (mut holders, mut is_marked) = (vec![Vec::new(); count], vec![false; count]);
    for (part, id, node) in nodes() {
        let slots = node.slots.iter().chain([&part.shapes[node.shape].prototype]);
        slots.flat_map(Slot::references).for_each(|held| holders[held].push(id));
    }
    while let Some(id) = waiting.pop() {
        is_marked[id] = true;
        waiting.append(&mut holders[id]);
    }
    for part in parts {
        part.is_redacted |= part.value.references().any(|id| is_marked[id]);
    }
}
