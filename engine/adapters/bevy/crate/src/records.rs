//! The tags of a trace's records. `records.py`, in ecstep's reader, describes their fields.

#[derive(Clone, Copy)]
pub enum Tag {
    Kind = 1,
    Archetype,
    Source,
    Place,
    Text,
    System,
    Condition,
    Built,
    Conflicts,
    Frame,
    Entered,
    Left,
    Refused,
    Started,
    Applying,
    Ended,
    Panicked,
    Restarted,
    Rows,
    Entities,
    Cells,
    Marks,
    Lives,
    Sent,
}
