//! How a reflected type is packed into a fixed number of bytes, without padding or pointers.

use std::{any::TypeId, borrow::Cow, ptr, slice, time::Duration};

use bevy_ecs::{entity::Entity, name::Name};
use bevy_platform::time::Instant;
use bevy_reflect::{NamedField, PartialReflect, ReflectRef, TypeInfo, UnnamedField, enums::VariantInfo};
use serde::Serialize;

use crate::{text::text_of, writer::Writer};

/// An enum whose variants hold more than this together is shown as text.
const MOST_VARIANT_BYTES: usize = 128;
const WORD: usize = size_of::<u64>();
const INDEX: usize = size_of::<u32>();

type Fields = Vec<(String, Form)>;

pub enum Form {
    Number {
        name: &'static str,
        size: usize,
        id: TypeId,
    },
    /// An `Entity` or an `Option<Entity>`.
    Entity,
    Seconds,
    /// An `Instant` is left out. It means nothing outside its process, and no two runs would be equal.
    Instant,
    String,
    /// As it would be written in Rust. It is not whole if reflection cannot look into all of it.
    Text {
        is_whole: bool,
    },
    /// A list, map or set: its length, and its items as text.
    Collection,
    Struct(Fields),
    Array(Box<Form>, usize),
    /// The variant's index, and then the fields of all variants. Those of the others are zeros.
    Enum(Fields),
}

/// Bytes that are the same in memory and in the packed value.
pub struct Span {
    pub from: usize,
    pub to: usize,
    pub size: usize,
}

/// As in `events/layouts.py` of ecstep.
#[derive(Serialize)]
#[serde(tag = "layout")]
pub enum Layout {
    Scalar { r#type: &'static str, constants: Vec<(String, usize)> },
    Text { size: usize, is_numbered: bool, is_code: bool },
    Repeated { element: Box<Layout>, count: usize },
    Members { size: usize, members: Vec<Member> },
}

#[derive(Serialize)]
pub struct Member {
    name: String,
    offset: usize,
    layout: Layout,
}

/// The entity as ecstep numbers it. Bevy's own bits have the index inverted.
pub fn number_of(entity: Entity) -> u64 {
    u64::from(entity.index_u32()) | u64::from(entity.generation().to_bits()) << 32
}

impl Form {
    pub fn of(info: Option<&TypeInfo>) -> Self {
        let Some(info) = info else {
            return Self::Text { is_whole: false };
        };
        if let Some(form) = Self::of_known_type(info) {
            return form;
        }
        match info {
            TypeInfo::Struct(info) => Self::named(info.iter()),
            TypeInfo::TupleStruct(info) => Self::unnamed(info.iter()),
            TypeInfo::Tuple(info) => Self::unnamed(info.iter()),
            TypeInfo::Array(info) => Self::Array(Box::new(Self::of(info.item_info())), info.capacity()),
            TypeInfo::List(_) | TypeInfo::Map(_) | TypeInfo::Set(_) => Self::Collection,
            TypeInfo::Enum(info) => {
                let variants = info.iter().map(|one| (one.name().into(), Self::of_variant(one)));
                let form = Self::Enum(variants.collect());
                // Bevy's own, such as Color and Val, read better as one text than as a column for each variant.
                let room = if info.type_path().starts_with("bevy_") { 0 } else { MOST_VARIANT_BYTES };
                if form.size() > INDEX + room { Self::Text { is_whole: form.is_whole() } } else { form }
            }
            TypeInfo::Opaque(_) => Self::Text { is_whole: false },
        }
    }

    fn of_known_type(info: &TypeInfo) -> Option<Self> {
        macro_rules! numbers {
            ($($number:ty: $name:expr),*) => {
                $(if info.is::<$number>() {
                    return Some(Self::Number { name: $name, size: size_of::<$number>(), id: info.type_id() });
                })*
            };
        }
        let [unsigned, signed] = if usize::BITS == 64 { ["uint64", "int64"] } else { ["uint32", "int32"] };
        numbers!(bool: "bool", f32: "float32", f64: "float64", usize: unsigned, isize: signed);
        numbers!(u8: "uint8", u16: "uint16", u32: "uint32", u64: "uint64");
        numbers!(i8: "int8", i16: "int16", i32: "int32", i64: "int64");
        if info.is::<Entity>() || info.is::<Option<Entity>>() {
            return Some(Self::Entity);
        }
        if info.is::<Duration>() {
            return Some(Self::Seconds);
        }
        if info.is::<Instant>() || info.is::<Option<Instant>>() {
            return Some(Self::Instant);
        }
        if info.is::<char>() {
            return Some(Self::Text { is_whole: true });
        }
        let is_string = info.is::<String>() || info.is::<&str>() || info.is::<Cow<str>>();
        (is_string || info.is::<Name>()).then_some(Self::String)
    }

    fn of_variant(variant: &VariantInfo) -> Self {
        match variant {
            VariantInfo::Struct(info) => Self::named(info.iter()),
            VariantInfo::Tuple(info) => Self::unnamed(info.iter()),
            VariantInfo::Unit(_) => Self::Struct(Vec::new()),
        }
    }

    fn named<'a>(fields: impl Iterator<Item = &'a NamedField>) -> Self {
        Self::Struct(fields.map(|one| (one.name().into(), Self::of(one.type_info()))).collect())
    }

    fn unnamed<'a>(fields: impl Iterator<Item = &'a UnnamedField>) -> Self {
        let mut fields: Fields =
            fields.map(|one| (one.index().to_string(), Self::of(one.type_info()))).collect();
        // A wrapper shows the fields of what it wraps, as it would with `Deref`.
        if let [(name, Self::Struct(_) | Self::Collection)] = &mut fields[..] {
            name.clear();
        }
        Self::Struct(fields)
    }

    pub fn size(&self) -> usize {
        let of_all = |fields: &Fields| fields.iter().map(|(_, form)| form.size()).sum::<usize>();
        match self {
            Self::Number { size, .. } => *size,
            Self::Entity | Self::Seconds | Self::String | Self::Text { .. } => WORD,
            Self::Instant => 0,
            Self::Collection => INDEX + WORD,
            Self::Struct(fields) => of_all(fields),
            Self::Array(item, count) => item.size() * count,
            Self::Enum(variants) => INDEX + of_all(variants),
        }
    }

    pub fn is_whole(&self) -> bool {
        match self {
            Self::Text { is_whole } => *is_whole,
            Self::Instant => false,
            Self::Struct(fields) | Self::Enum(fields) => fields.iter().all(|(_, form)| form.is_whole()),
            Self::Array(item, _) => item.is_whole(),
            _ => true,
        }
    }

    /// None if it has no size.
    pub fn layout(&self) -> Option<Layout> {
        let text = || Layout::Text { size: WORD, is_numbered: true, is_code: !matches!(self, Self::String) };
        let layout = match self {
            Self::Number { name, .. } => Layout::scalar(name),
            Self::Entity => Layout::scalar("entity"),
            Self::Seconds => Layout::scalar("float64"),
            Self::Instant => return None,
            Self::String | Self::Text { .. } => text(),
            Self::Collection => {
                Layout::members([("len", Layout::scalar("uint32"), INDEX), ("items", text(), WORD)])
            }
            Self::Struct(fields) => Layout::members(members_of(fields)),
            Self::Array(item, count) => Layout::Repeated { element: Box::new(item.layout()?), count: *count },
            Self::Enum(variants) => {
                let constants = variants.iter().map(|(name, _)| name.clone()).zip(0..).collect();
                let variant = Layout::Scalar { r#type: "uint32", constants };
                if self.size() == INDEX {
                    return Some(variant);
                }
                Layout::members([("variant", variant, INDEX)].into_iter().chain(members_of(variants)))
            }
        };
        (self.size() > 0).then_some(layout)
    }

    /// Appends exactly `size()` bytes. They are zeros where there is no value.
    pub fn pack(&self, value: Option<&dyn PartialReflect>, packed: &mut Vec<u8>, writer: &mut Writer) {
        let Some(value) = value else {
            return packed.resize(packed.len() + self.size(), 0);
        };
        match self {
            Self::Number { .. } => match self.bytes_of(value) {
                Some(bytes) => packed.extend_from_slice(bytes),
                None => self.pack(None, packed, writer),
            },
            Self::Entity => {
                let entity = value.try_downcast_ref::<Entity>().copied();
                let entity = entity.or_else(|| *value.try_downcast_ref::<Option<Entity>>()?);
                let number = entity.filter(|one| *one != Entity::PLACEHOLDER).map_or(0, number_of);
                packed.extend(number.to_le_bytes());
            }
            Self::Seconds => {
                let seconds = value.try_downcast_ref().map_or(0.0, Duration::as_secs_f64);
                packed.extend(seconds.to_le_bytes());
            }
            Self::Instant => {}
            Self::String | Self::Text { .. } => packed.extend(writer.text(&text_of(value)).to_le_bytes()),
            Self::Collection => {
                let length = match value.reflect_ref() {
                    ReflectRef::List(items) => items.len(),
                    ReflectRef::Map(items) => items.len(),
                    ReflectRef::Set(items) => items.len(),
                    _ => 0,
                };
                packed.extend((length as u32).to_le_bytes());
                packed.extend(writer.text(&text_of(value)).to_le_bytes());
            }
            Self::Struct(_) | Self::Array(..) => {
                self.parts(value).for_each(|(form, part)| form.pack(part, packed, writer));
            }
            Self::Enum(variants) => {
                let chosen = value.reflect_ref().as_enum().map_or(0, |value| value.variant_index());
                packed.extend((chosen as u32).to_le_bytes());
                for (index, (_, form)) in variants.iter().enumerate() {
                    form.pack((index == chosen).then_some(value), packed, writer);
                }
            }
        }
    }

    /// Finds the numbers that lie at a fixed place within `whole`, which can then be read without reflection.
    pub fn spans(&self, whole: &dyn PartialReflect) -> Vec<Span> {
        let mut spans = Vec::new();
        self.add_spans(whole, whole, 0, &mut spans);
        spans
    }

    fn add_spans(
        &self,
        whole: &dyn PartialReflect,
        value: &dyn PartialReflect,
        mut to: usize,
        spans: &mut Vec<Span>,
    ) {
        if let Some(bytes) = self.bytes_of(value) {
            let from = bytes.as_ptr().addr().wrapping_sub(ptr::from_ref(whole).addr());
            let size = bytes.len();
            match spans.last_mut() {
                _ if from.saturating_add(size) > size_of_val(whole) => {}
                Some(last) if (last.from + last.size, last.to + last.size) == (from, to) => last.size += size,
                _ => spans.push(Span { from, to, size }),
            }
        }
        for (form, part) in self.parts(value) {
            if let Some(part) = part {
                form.add_spans(whole, part, to, spans);
            }
            to += form.size();
        }
    }

    fn bytes_of<'a>(&self, value: &'a dyn PartialReflect) -> Option<&'a [u8]> {
        let Self::Number { size, id, .. } = self else { return None };
        let number = value.try_as_reflect()?.as_any();
        // SAFETY: it is a primitive number or a bool of this size, and those have no padding.
        (number.type_id() == *id)
            .then(|| unsafe { slice::from_raw_parts(ptr::from_ref(number).cast(), *size) })
    }

    /// The fields of a struct or of a variant, or the items of an array.
    fn parts<'a>(
        &self,
        value: &'a dyn PartialReflect,
    ) -> impl Iterator<Item = (&Self, Option<&'a dyn PartialReflect>)> {
        let forms = (0..).map_while(move |at| match self {
            Self::Struct(fields) => fields.get(at).map(|(_, form)| form),
            Self::Array(item, count) => (at < *count).then_some(&**item),
            _ => None,
        });
        forms.zip((0..).map(move |at| match value.reflect_ref() {
            ReflectRef::Struct(fields) => fields.field_at(at),
            ReflectRef::TupleStruct(fields) => fields.field(at),
            ReflectRef::Tuple(fields) => fields.field(at),
            ReflectRef::Enum(fields) => fields.field_at(at),
            ReflectRef::Array(items) => items.get(at),
            _ => None,
        }))
    }
}

fn members_of(fields: &Fields) -> impl Iterator<Item = (&str, Layout, usize)> {
    fields.iter().filter_map(|(name, form)| Some((name.as_str(), form.layout()?, form.size())))
}

impl Layout {
    pub fn scalar(name: &'static str) -> Self {
        Self::Scalar { r#type: name, constants: Vec::new() }
    }

    /// Each part has a name and a size, and follows the one before.
    pub fn members<'a>(parts: impl IntoIterator<Item = (&'a str, Self, usize)>) -> Self {
        let (mut size, mut members) = (0, Vec::new());
        for (name, layout, of_part) in parts {
            members.push(Member { name: name.into(), offset: size, layout });
            size += of_part;
        }
        Self::Members { size, members }
    }
}
