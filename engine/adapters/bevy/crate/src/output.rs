//! Decides which frames are recorded, and gets their records into the trace.

mod control;
mod exiting;
mod file;
mod settings;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{env, mem, thread};

use serde::Serialize;

use crate::records::Tag;
use control::Control;
use file::{Failure, Note, TraceFile};
use settings::Settings;

const MOST_FRAME_BYTES: usize = 128 << 20;

/// A frame that is recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    pub number: u32,
    /// The frame before was recorded too.
    pub is_continuous: bool,
    /// A lap of a ring starts, so the whole storage must be recorded again.
    pub is_restart: bool,
}

/// Nothing here panics. After a failure it says why on standard error, and does nothing more.
pub struct Output {
    path: PathBuf,
    /// The handler for the program's exit shares it.
    file: Arc<Mutex<TraceFile>>,
    control: Option<Control>,
    paused: Duration,
    block: Vec<u8>,
    declarations: Vec<u8>,
    /// How many bytes of the declarations this lap has.
    declared: usize,
    first: u64,
    frames_left: u64,
    frame: u32,
    last_recorded: u32,
    is_in_frame: bool,
    has_failed: bool,
}

impl Output {
    pub fn from_environment() -> Option<Self> {
        static IS_TAKEN: AtomicBool = AtomicBool::new(false);
        let path = PathBuf::from(settings::trimmed(env::var_os("ECSTEP_TRACE"))?);
        if IS_TAKEN.swap(true, Ordering::Relaxed) {
            say("only the first App that gets the plugin is recorded.");
            return None;
        }
        let output = Settings::read(env::var_os)
            .and_then(|settings| Self::create(&path, settings))
            .inspect_err(|failure| report(&path, failure))
            .ok()?;
        exiting::note_exit_in(&output.file);
        Some(output)
    }

    fn create(path: &Path, settings: Settings) -> Result<Self, Failure> {
        Ok(Self {
            path: path.to_owned(),
            file: Arc::new(Mutex::new(TraceFile::create(path, settings.last)?)),
            control: settings.control.and_then(Control::open),
            paused: Duration::ZERO,
            block: Vec::new(),
            declarations: Vec::new(),
            declared: 0,
            first: settings.first,
            frames_left: settings.frames,
            frame: 0,
            last_recorded: 0,
            is_in_frame: false,
            has_failed: false,
        })
    }

    /// No further frame will be recorded.
    pub fn is_over(&self) -> bool {
        self.has_failed || self.frames_left == 0
    }

    /// Call it for every frame of the game. It gives `None` for one that is not recorded.
    pub fn begin_frame(&mut self) -> Option<Turn> {
        if self.is_in_frame {
            let failure = Failure::cannot_add("a panic has cut the last one short");
            self.fail(Failure { note: Note::Panicked, ..failure });
        }
        self.frame = self.frame.saturating_add(1);
        if self.is_over() || u64::from(self.frame) < self.first {
            return None;
        }
        let is_restart = self.write(|file, _| file.begin_block())?;
        let turn = Turn { number: self.frame, is_continuous: self.last_recorded != 0, is_restart };
        (self.is_in_frame, self.last_recorded) = (true, self.frame);
        if is_restart {
            self.record(Tag::Restarted, &[(); 0]);
            self.declared = 0;
        }
        self.add_declarations();
        Some(turn)
    }

    /// The record is kept for as long as the game runs, so that each lap of a ring can repeat it.
    pub fn declare(&mut self, tag: Tag, fields: &impl Serialize) {
        if self.is_over() {
            return;
        }
        match append(&mut self.declarations, tag, fields) {
            Ok(()) if self.is_in_frame => self.add_declarations(),
            Ok(()) => {}
            Err(failure) => self.fail(failure),
        }
    }

    /// It is ignored outside a recorded frame.
    pub fn record(&mut self, tag: Tag, fields: &impl Serialize) {
        if self.is_in_frame
            && let Err(failure) = append(&mut self.block, tag, fields)
        {
            self.fail(failure);
        }
    }

    /// Gets the frame so far into the file, where it outlasts even a kill. It takes back the note of a panic.
    pub fn flush(&mut self) {
        self.flush_with(Note::Running);
    }

    /// For the panic hook. The note stands unless the game goes on.
    pub fn crashed(&mut self) {
        self.flush_with(Note::Panicked);
    }

    /// Call it for every frame of the game. It waits for as long as the control file says.
    pub fn end_frame(&mut self) {
        if self.is_in_frame {
            self.frames_left -= 1;
            let is_last = self.frames_left == 0;
            self.write(|file, block| file.end_block(block, is_last));
            self.is_in_frame = false;
        }
        self.flush();
        // A frame that is not recorded counts as the last that was.
        let frame = self.last_recorded;
        if !self.has_failed && self.control.as_mut().is_some_and(|control| control.holds_back(frame)) {
            let since = Instant::now();
            self.flush_with(Note::Paused);
            self.control.iter_mut().for_each(|control| control.wait(frame));
            self.paused += since.elapsed();
            self.flush();
        }
    }

    /// How long the control file has held the game back since this was last asked.
    pub fn take_paused(&mut self) -> Duration {
        mem::take(&mut self.paused)
    }

    fn add_declarations(&mut self) {
        self.block.extend_from_slice(&self.declarations[self.declared..]);
        self.declared = self.declarations.len();
    }

    fn flush_with(&mut self, note: Note) {
        self.write(|file, block| file.flush(block).and_then(|()| file.set_note(note)));
    }

    fn write<T>(
        &mut self,
        writing: impl FnOnce(&mut TraceFile, &mut Vec<u8>) -> Result<T, Failure>,
    ) -> Option<T> {
        if self.has_failed {
            return None;
        }
        let result = writing(&mut lock(&self.file), &mut self.block);
        result.map_err(|failure| self.fail(failure)).ok()
    }

    fn fail(&mut self, failure: Failure) {
        report(&self.path, &failure);
        // The failure has been reported, and a second one would add nothing.
        let _ = lock(&self.file).set_note(failure.note);
        (self.has_failed, self.is_in_frame) = (true, false);
        (self.block, self.declarations, self.declared) = (Vec::new(), Vec::new(), 0);
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        // Only a panic leaves a frame without ending it, also if that was caught further out.
        if thread::panicking() || self.is_in_frame {
            self.crashed();
        } else {
            self.write(|file, _| file.close());
        }
    }
}

fn append(records: &mut Vec<u8>, tag: Tag, fields: &impl Serialize) -> Result<(), Failure> {
    records.extend_from_slice(&[tag as u8, 0, 0, 0, 0]);
    let start = records.len();
    rmp_serde::encode::write_named(records, fields).map_err(Failure::cannot_add)?;
    if records.len() > MOST_FRAME_BYTES {
        return Err(Failure::too_large_frame());
    }
    let size = (records.len() - start) as u32;
    records[start - 4..start].copy_from_slice(&size.to_le_bytes());
    Ok(())
}

fn lock(file: &Mutex<TraceFile>) -> MutexGuard<'_, TraceFile> {
    file.lock().unwrap_or_else(PoisonError::into_inner)
}

fn report(path: &Path, Failure { problem, reason, .. }: &Failure) {
    say(&format!("{problem} {}: {reason}. The program goes on without recording.", path.display()));
}

fn say(message: &str) {
    // `eprintln!` would panic if nobody reads standard error any more.
    let _ = writeln!(io::stderr(), "ecstep: {message}");
}
