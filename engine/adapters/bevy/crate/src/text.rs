//! A reflected value as text, for those that fit no column of numbers.

use std::borrow::Cow;

use bevy_ecs::{entity::Entity, name::Name};
use bevy_reflect::{PartialReflect, ReflectRef};

/// The value itself if it is a string, and otherwise how it would be written in Rust.
pub fn text_of(value: &dyn PartialReflect) -> Cow<'_, str> {
    as_str(value).map_or_else(|| describe(value).into(), Cow::Borrowed)
}

pub fn start_of(text: &str, most_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(most_bytes)]
}

fn as_str(value: &dyn PartialReflect) -> Option<&str> {
    None.or_else(|| value.try_downcast_ref::<String>().map(String::as_str))
        .or_else(|| value.try_downcast_ref::<Name>().map(Name::as_str))
        .or_else(|| value.try_downcast_ref::<&str>().copied())
        .or_else(|| value.try_downcast_ref::<Cow<str>>().map(AsRef::as_ref))
}

/// Unlike `Debug`, this leaves out paths, spells entities as ecstep does, and sorts what has no order.
fn describe(value: &dyn PartialReflect) -> String {
    let name = value.reflect_type_ident().unwrap_or_default();
    match value.reflect_ref() {
        ReflectRef::Struct(fields) => {
            let field = |at| Some((fields.name_at(at), fields.field_at(at)?));
            with_fields(name, (0..fields.field_len()).filter_map(field))
        }
        ReflectRef::TupleStruct(fields) => with_fields(name, fields.iter_fields().map(|one| (None, one))),
        ReflectRef::Tuple(fields) => with_fields("", fields.iter_fields().map(|one| (None, one))),
        ReflectRef::Enum(fields) => {
            let field = |at| Some((fields.name_at(at), fields.field_at(at)?));
            with_fields(fields.variant_name(), (0..fields.field_len()).filter_map(field))
        }
        ReflectRef::List(items) => format!("[{}]", joined(items.iter().map(describe))),
        ReflectRef::Array(items) => format!("[{}]", joined(items.iter().map(describe))),
        ReflectRef::Set(items) => unordered(items.iter().map(describe)),
        ReflectRef::Map(items) => {
            unordered(items.iter().map(|(key, item)| format!("{}: {}", describe(key), describe(item))))
        }
        _ => match value.try_downcast_ref::<Entity>() {
            Some(entity) if *entity == Entity::PLACEHOLDER => "PLACEHOLDER".into(),
            Some(entity) if entity.generation().to_bits() == 0 => format!("#{}", entity.index()),
            Some(entity) => format!("#{entity}"),
            None => format!("{value:?}"),
        },
    }
}

fn with_fields<'a>(
    name: &str,
    fields: impl Iterator<Item = (Option<&'a str>, &'a dyn PartialReflect)>,
) -> String {
    let mut has_names = false;
    let inside = joined(fields.map(|(label, value)| {
        has_names = label.is_some();
        label.map_or_else(|| describe(value), |label| format!("{label}: {}", describe(value)))
    }));
    match (inside.is_empty(), has_names) {
        (true, _) => name.into(),
        (false, true) => format!("{name} {{ {inside} }}"),
        (false, false) => format!("{name}({inside})"),
    }
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn unordered(items: impl Iterator<Item = String>) -> String {
    let mut items: Vec<_> = items.collect();
    items.sort_unstable();
    format!("{{{}}}", items.join(", "))
}
