//! Pausing for `ecstep run`. Its control file holds the number of the last frame that may run.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

pub struct Control {
    path: PathBuf,
    /// `None` once ecstep has ended, since nobody would ever let the game go on.
    file: Option<File>,
}

impl Control {
    pub fn open(path: PathBuf) -> Option<Self> {
        Some(Self { file: Some(File::open(&path).ok()?), path })
    }

    pub fn holds_back(&mut self, frame: u32) -> bool {
        if self.last_allowed().is_none_or(|last| last > i64::from(frame)) {
            return false;
        }
        if !is_held(&self.path) {
            self.file = None;
        }
        self.file.is_some()
    }

    /// A step is often asked for at once, so the first looks come quickly.
    pub fn wait(&mut self, frame: u32) {
        let mut looks = 0u8;
        while self.holds_back(frame) {
            thread::sleep(Duration::from_micros(if looks < 200 { 500 } else { 10_000 }));
            looks = looks.saturating_add(1);
        }
    }

    fn last_allowed(&mut self) -> Option<i64> {
        let (file, mut text) = (self.file.as_mut()?, [0; 20]);
        file.rewind().and_then(|()| file.read_exact(&mut text)).ok()?;
        // What is read in the middle of a write may be no number, and must not let a frame through.
        Some(String::from_utf8_lossy(&text).trim().parse().unwrap_or(0))
    }
}

/// The system takes a lock back however its holder ends, so a lock tells whether that still runs.
#[cfg(not(windows))]
fn is_held(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(std::fs::TryLockError::WouldBlock)))
}

/// Having the file open for writing serves as the lock.
#[cfg(windows)]
fn is_held(path: &Path) -> bool {
    super::file::open_as_only_writer(File::options().read(true), path).is_ok_and(|file| file.is_none())
}
