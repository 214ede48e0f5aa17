//! The components and resources that have been declared, and how each one's values are read.

use std::{any::TypeId, collections::HashMap, ptr::copy_nonoverlapping};

use bevy_ecs::{
    component::{ComponentId, ComponentInfo, StorageType},
    observer::Observer,
    ptr::Ptr,
    reflect::AppTypeRegistry,
    resource::IS_RESOURCE,
    world::World,
};
use bevy_input::{ButtonInput, keyboard::KeyCode, mouse::MouseButton};
use bevy_reflect::{
    GetPath, GetTypeRegistration, PartialReflect, ReflectFromPtr, TypeRegistration, TypeRegistry,
};

use crate::{
    form::{Form, Layout, Span},
    records::Tag,
    text::{start_of, text_of},
    writer::Writer,
};

const STATE: &str = "bevy_state::state::resources::State<";
const MESSAGES: &str = "bevy_ecs::message::messages::Messages<";
/// Of the messages that one system writes.
const MOST_TEXTS: usize = 16;
const MESSAGE_BYTES: usize = 120;

/// How closely values are looked at.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Only where Bevy has marked a change, which is far quicker.
    Marks,
    /// Also where `bypass_change_detection` has hidden one.
    Numbers,
}

#[derive(Default)]
pub struct Kinds(HashMap<ComponentId, Kind>);

pub enum Kind {
    /// Only Bevy's marks show that it has changed.
    Unreadable,
    Values(Values),
    Messages {
        reflect: ReflectFromPtr,
        sent: Option<usize>,
    },
}

pub struct Values {
    /// None for a state without reflection, whose one byte is its variant.
    reflection: Option<(ReflectFromPtr, Form)>,
    /// Found in the first value.
    spans: Option<Vec<Span>>,
    /// An observer has no reflection, and its value is the name of its system.
    is_observer: bool,
    /// Bevy clears the buttons that were just pressed without marking them.
    is_always_due: bool,
    pub size: usize,
}

impl Kinds {
    /// Declares it, if this is its first use.
    pub fn get(&mut self, id: ComponentId, world: &World, writer: &mut Writer) -> &mut Kind {
        self.0.entry(id).or_insert_with(|| {
            let Some(info) = world.components().get_info(id) else { return Kind::Unreadable };
            let registry = world.get_resource::<AppTypeRegistry>().map(|registry| registry.read());
            let kind = registry.map_or(Kind::Unreadable, |registry| Kind::of(info, &registry));
            let (layout, is_whole) = match &kind {
                Kind::Values(Values { reflection: Some((_, form)), .. }) => (form.layout(), form.is_whole()),
                Kind::Values(Values { is_observer: true, .. }) => (Form::String.layout(), false),
                Kind::Values(_) => (Some(Layout::members([("variant", Layout::scalar("uint8"), 1)])), true),
                Kind::Messages { .. } => (None, true),
                Kind::Unreadable => (None, false),
            };
            let is_resource = !info.is_send_and_sync()
                || info.required_components().iter_ids().any(|one| one == IS_RESOURCE);
            let is_sparse = info.storage_type() == StorageType::SparseSet;
            let (name, size) = (info.name(), info.layout().size());
            writer
                .output
                .declare(Tag::Kind, &(id.index(), &*name, is_resource, is_sparse, size, layout, is_whole));
            kind
        })
    }

    pub fn forget_messages(&mut self) {
        for kind in self.0.values_mut() {
            if let Kind::Messages { sent, .. } = kind {
                *sent = None;
            }
        }
    }
}

impl Kind {
    fn of(info: &ComponentInfo, registry: &TypeRegistry) -> Self {
        let plain =
            |size, spans| Values { reflection: None, spans, is_observer: false, is_always_due: false, size };
        if info.type_id() == Some(TypeId::of::<Observer>()) {
            return Self::Values(Values { is_observer: true, ..plain(Form::String.size(), None) });
        }
        let name = info.name();
        // Bevy registers no generic type by itself. `State<S>` holds only an `S`, so it is read as that.
        let state = name.strip_prefix(STATE).and_then(|rest| rest.strip_suffix('>'));
        let registration = state.and_then(|path| registry.get_with_type_path(path));
        // These stay out of the game's registry, where they would become part of its saved scenes.
        let buttons = [
            ButtonInput::<KeyCode>::get_type_registration(),
            ButtonInput::<MouseButton>::get_type_registration(),
        ];
        let buttons = buttons.iter().find(|one| Some(one.type_id()) == info.type_id());
        let registration = registration.or(buttons).or_else(|| registry.get(info.type_id()?));
        let Some(reflect) = registration.and_then(TypeRegistration::data::<ReflectFromPtr>).cloned() else {
            // A single byte that can be compared and hashed is no padding.
            let is_small_state = state.is_some() && info.layout().size() == 1;
            let byte = plain(1, Some(vec![Span { from: 0, to: 0, size: 1 }]));
            return if is_small_state { Self::Values(byte) } else { Self::Unreadable };
        };
        if name.starts_with(MESSAGES) {
            return Self::Messages { reflect, sent: None };
        }
        let form = Form::of(registration.map(TypeRegistration::type_info));
        match form.size() {
            0 => Self::Unreadable,
            size => Self::Values(Values {
                reflection: Some((reflect, form)),
                is_always_due: buttons.is_some(),
                ..plain(size, None)
            }),
        }
    }

    /// Records the messages that are new since the last call.
    ///
    /// # Safety
    /// `value` must be of this kind.
    pub unsafe fn record_messages(&mut self, id: ComponentId, value: Ptr, writer: &mut Writer) -> Option<()> {
        let Self::Messages { reflect, sent } = self else { return None };
        // SAFETY: the caller's promise.
        let messages = unsafe { reflect.as_reflect(value) };
        let total = *messages.path::<usize>("message_count").ok()?;
        let count = total.checked_sub(sent.replace(total)?).filter(|count| *count > 0)?;
        let newest = messages.reflect_path("messages_b.messages").ok()?.reflect_ref().as_list().ok()?;
        let texts: Vec<_> = (newest.len().saturating_sub(count)..newest.len())
            .filter_map(|at| newest.get(at)?.reflect_ref().as_struct().ok()?.field("message"))
            .take(MOST_TEXTS)
            .map(|message| start_of(&text_of(message), MESSAGE_BYTES).to_owned())
            .collect();
        writer.output.record(Tag::Sent, &(id.index(), count, texts));
        Some(())
    }
}

impl Values {
    /// Brings a packed column up to date. It reads the rows that are due, and with `Depth::Numbers` the numbers of all.
    ///
    /// # Safety
    /// `value_in` must give values of this kind, for each row that `column` has room for.
    pub unsafe fn read<'w>(
        &mut self,
        column: &mut [u8],
        value_in: impl Fn(usize) -> Ptr<'w>,
        is_due: impl Fn(usize) -> bool,
        depth: Depth,
        writer: &mut Writer,
    ) {
        let is_due = |row| self.is_always_due || is_due(row);
        if self.is_observer {
            for (row, cell) in column.chunks_exact_mut(self.size).enumerate().filter(|(row, _)| is_due(*row))
            {
                // SAFETY: the caller's promise.
                let name = unsafe { value_in(row).deref::<Observer>() }.system_name();
                cell.copy_from_slice(&writer.text(&name).to_le_bytes());
            }
        }
        let reflected = |reflect: &ReflectFromPtr, row| -> &dyn PartialReflect {
            // SAFETY: the caller's promise.
            unsafe { reflect.as_reflect(value_in(row)) }.as_partial_reflect()
        };
        if let (None, Some((reflect, form))) = (&self.spans, &self.reflection) {
            self.spans = Some(form.spans(reflected(reflect, 0)));
        }
        let spans = self.spans.as_deref().unwrap_or_default();
        for span in spans {
            let cells =
                column.chunks_exact_mut(self.size).map(|cell| cell[span.to..][..span.size].as_mut_ptr());
            for (row, cell) in cells.enumerate().filter(|(row, _)| depth == Depth::Numbers || is_due(*row)) {
                // SAFETY: a span lies within the value, and holds only numbers.
                unsafe { copy_bytes(value_in(row).as_ptr().add(span.from), cell, span.size) };
            }
        }
        let is_flat = spans.iter().map(|span| span.size).sum::<usize>() == self.size;
        let (false, Some((reflect, form))) = (is_flat, &self.reflection) else { return };
        let mut packed = Vec::new();
        for (row, cell) in column.chunks_exact_mut(self.size).enumerate().filter(|(row, _)| is_due(*row)) {
            packed.clear();
            form.pack(Some(reflected(reflect, row)), &mut packed, writer);
            cell.copy_from_slice(&packed);
        }
    }
}

/// With a constant size a copy needs no call, which matters as most spans are a few floats.
#[inline(always)]
unsafe fn copy_bytes(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: the same as for `copy_nonoverlapping`.
    unsafe {
        match size {
            4 => copy_nonoverlapping(from, to, 4),
            8 => copy_nonoverlapping(from, to, 8),
            12 => copy_nonoverlapping(from, to, 12),
            16 => copy_nonoverlapping(from, to, 16),
            _ => copy_nonoverlapping(from, to, size),
        }
    }
}
