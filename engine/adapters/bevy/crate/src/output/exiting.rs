//! A program that exits without dropping its App says so in its trace.

use std::ffi::c_int;
use std::process;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use super::file::{Note, TraceFile};

static TRACE: OnceLock<(u32, Weak<Mutex<TraceFile>>)> = OnceLock::new();

// SAFETY: This is the signature in the C library, which Rust's own library links with.
unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

pub fn note_exit_in(file: &Arc<Mutex<TraceFile>>) {
    if TRACE.set((process::id(), Arc::downgrade(file))).is_ok() {
        atexit(on_exit);
    }
}

extern "C" fn on_exit() {
    // A child that the game has forked must leave the trace alone.
    if let Some((recording_process, file)) = TRACE.get()
        && *recording_process == process::id()
        && let Some(file) = file.upgrade()
        && let Ok(mut file) = file.try_lock()
        && matches!(file.note(), Note::Running | Note::Paused)
    {
        let _ = file.set_note(Note::Exited);
    }
}
