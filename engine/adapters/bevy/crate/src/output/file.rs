//! The file, which ecstep's docs/trace-format.md describes. It always ends with the head of an open block,
//! whose records follow as they come.

use std::fs::{File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::Path;

use super::MOST_FRAME_BYTES;

const MAGIC: &[u8; 8] = b"\x89ECSBVY\n";
const FORMAT: u32 = 1;
const BEVY_VERSION: u32 = 19 << 8 | 1;
const SIZE_CHECK: u32 = 0xEC57_E9B1;
const OPEN_HEAD: &[u8; 16] = b"\0\0\0\0OPEN\0\0\0\0\0\0\0\0";
const RING_MARK: &[u8; 8] = b"\0\0\0\0RING";
const HEADER_BYTES: u64 = 24;
const HEAD_BYTES: u64 = 16;
const LANES_START: u64 = 48;
const CHUNK: u64 = 65_536;
const MOST_FILE_BYTES: u64 = 8 << 30;
/// In the detail of a crash.
const PANIC: u32 = 7;
/// In a note's detail: no frames were being recorded.
const WHILE_OFF: u32 = 256;

/// What an open head says about the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    Running,
    Closed,
    Paused,
    Panicked,
    Exited,
    AtLimit,
    DiskFull,
    GaveUp,
}

/// Why recording stops. The path of the trace goes between the problem and the reason.
#[derive(Debug)]
pub struct Failure {
    pub note: Note,
    pub problem: &'static str,
    pub reason: String,
}

impl Failure {
    fn new(problem: &'static str, reason: impl ToString) -> Self {
        Self { note: Note::GaveUp, problem, reason: reason.to_string() }
    }

    pub fn cannot_record(reason: impl ToString) -> Self {
        Self::new("cannot record to", reason)
    }

    pub fn cannot_add(reason: impl ToString) -> Self {
        Self::new("cannot add a frame to", reason)
    }

    pub fn too_large_frame() -> Self {
        Self::cannot_add("it takes more than 128 MB")
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        let note = if error.kind() == ErrorKind::StorageFull { Note::DiskFull } else { Note::GaveUp };
        Self { note, ..Self::new("cannot write to", error) }
    }
}

pub struct TraceFile {
    file: File,
    /// How many frames to keep, if it is a ring.
    last: Option<u64>,
    laps: u64,
    frames_in_lap: u64,
    /// The offset of the open head. In a ring, it counts from the start of the lane.
    head: u64,
    /// How much of the open block is in the file.
    flushed: usize,
    note: Note,
    is_recording: bool,
}

impl TraceFile {
    pub fn create(path: &Path, last: Option<u64>) -> Result<Self, Failure> {
        // To open a named pipe for writing alone would block. Another's trace must not be emptied.
        let file =
            open_as_only_writer(File::options().read(true).write(true).create(true).truncate(false), path)
                .map_err(|error| Failure::new("cannot create", error))?
                .ok_or_else(|| Failure::cannot_record("another program is recording to it"))?;
        if file.metadata()?.is_file() {
            file.set_len(0)?;
        }
        let run = RandomState::new().hash_one(());
        let mut start =
            [&MAGIC[..], &FORMAT.to_le_bytes(), &BEVY_VERSION.to_le_bytes(), &run.to_le_bytes()].concat();
        if let Some(frames) = last {
            start.extend([*RING_MARK, frames.to_le_bytes(), [0; 8]].as_flattened());
        }
        let head = if last.is_some() { 0 } else { HEADER_BYTES };
        let trace = Self {
            file,
            last,
            laps: 0,
            frames_in_lap: 0,
            head,
            flushed: 0,
            note: Note::Running,
            is_recording: false,
        };
        trace.write_at(0, &start)?;
        trace.write_records(0, head, &mut OPEN_HEAD.to_vec(), 0)?;
        Ok(trace)
    }

    pub fn note(&self) -> Note {
        self.note
    }

    /// The note replaces bytes that are there already, so it can be written to a full disk.
    pub fn set_note(&mut self, note: Note) -> Result<(), Failure> {
        if note == self.note {
            return Ok(());
        }
        self.note = note;
        let while_off = if self.is_recording { 0 } else { WHILE_OFF };
        let detail = match note {
            Note::Panicked => PANIC | while_off,
            Note::Exited => while_off,
            _ => 0,
        };
        let words = [note as u32, detail].map(u32::to_le_bytes);
        Ok(self.write_in_lane(self.laps, self.head + 8, words.as_flattened())?)
    }

    /// Says whether a lap starts. A lane that holds enough frames is left as it is, and the other is emptied.
    pub fn begin_block(&mut self) -> Result<bool, Failure> {
        self.set_note(Note::Running)?;
        self.is_recording = true;
        if self.last.is_none_or(|frames| self.frames_in_lap < frames) {
            return Ok(false);
        }
        let laps = self.laps + 1;
        self.write_records(laps, 0, &mut OPEN_HEAD.to_vec(), 0)?;
        self.write_at(LANES_START - 8, &laps.to_le_bytes())?;
        (self.laps, self.head, self.frames_in_lap) = (laps, 0, 0);
        Ok(true)
    }

    /// Writes what the open block has gained.
    pub fn flush(&mut self, block: &mut Vec<u8>) -> Result<(), Failure> {
        if block.len() == self.flushed {
            return Ok(());
        }
        let (most, advice) = match self.last {
            Some(_) => (MOST_FILE_BYTES / 2 - 2 * CHUNK, ", so make ECSTEP_LAST smaller"),
            None => (MOST_FILE_BYTES, ". ECSTEP_LAST=600 would keep only the last 600 frames"),
        };
        let body = self.head + HEAD_BYTES;
        if body + block.len() as u64 >= most {
            let failure = Failure::cannot_add(format!("a trace holds 8 GB at most{advice}"));
            return Err(Failure { note: Note::AtLimit, ..failure });
        }
        self.write_records(self.laps, body, block, self.flushed)?;
        self.flushed = block.len();
        Ok(())
    }

    /// Empties `block`. Its real head is written last, so a reader never sees a part of it.
    pub fn end_block(&mut self, block: &mut Vec<u8>, is_last: bool) -> Result<(), Failure> {
        let size = block.len().next_multiple_of(8);
        if size > MOST_FRAME_BYTES {
            return Err(Failure::too_large_frame());
        }
        block.resize(size, 0);
        let head = head_of(block);
        block.extend_from_slice(OPEN_HEAD);
        self.flush(block)?;
        self.write_in_lane(self.laps, self.head, &head)?;
        self.head += HEAD_BYTES + size as u64;
        self.frames_in_lap += 1;
        (self.flushed, self.note, self.is_recording) = (0, Note::Running, !is_last);
        block.clear();
        Ok(())
    }

    /// Where nothing follows the open head, it becomes the end mark.
    pub fn close(&mut self) -> Result<(), Failure> {
        if self.last.is_some() {
            return self.set_note(Note::Closed);
        }
        self.note = Note::Closed;
        Ok(self.write_at(self.head, &head_of(&[]))?)
    }

    /// In a ring, old records follow, so a zero byte ends the new ones.
    fn write_records(&self, lap: u64, offset: u64, records: &mut Vec<u8>, start: usize) -> io::Result<()> {
        let length = records.len();
        records.extend(self.last.map(|_| 0));
        let result = self.write_in_lane(lap, offset + start as u64, &records[start..]);
        records.truncate(length);
        result
    }

    /// The two lanes of a ring take turns in the file, a chunk at a time. So neither can run into the other.
    fn write_in_lane(&self, lap: u64, mut offset: u64, mut data: &[u8]) -> io::Result<()> {
        if self.last.is_none() {
            return self.write_at(offset, data);
        }
        while !data.is_empty() {
            let (chunk, into) = (offset / CHUNK, offset % CHUNK);
            let (part, rest) = data.split_at(data.len().min((CHUNK - into) as usize));
            self.write_at(LANES_START + (2 * chunk + lap % 2) * CHUNK + into, part)?;
            (offset, data) = (offset + part.len() as u64, rest);
        }
        Ok(())
    }

    fn write_at(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        (&self.file).seek(SeekFrom::Start(offset))?;
        (&self.file).write_all(data)
    }
}

/// The checksum is made of Fletcher's sums over 64-bit words.
fn head_of(body: &[u8]) -> Vec<u8> {
    let (mut sum, mut sum_of_sums) = (0u64, 0u64);
    for word in body.as_chunks().0 {
        sum = sum.wrapping_add(u64::from_le_bytes(*word));
        sum_of_sums = sum_of_sums.wrapping_add(sum);
    }
    let (size, checksum) = (body.len() as u32, sum ^ sum_of_sums.rotate_left(32));
    [&size.to_le_bytes()[..], &(size ^ SIZE_CHECK).to_le_bytes(), &checksum.to_le_bytes()].concat()
}

/// Gives `None` if another program holds the file. A file system without locks is written to all the same.
#[cfg(not(windows))]
fn open_as_only_writer(options: &mut OpenOptions, path: &Path) -> io::Result<Option<File>> {
    let file = options.open(path)?;
    // A reader may be asking about the lock just now.
    for _ in 0..100 {
        if !matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
            return Ok(Some(file));
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    Ok(None)
}

/// Gives `None` if another program has the file open for writing. A real lock would keep readers out.
#[cfg(windows)]
pub fn open_as_only_writer(options: &mut OpenOptions, path: &Path) -> io::Result<Option<File>> {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_SHARE_READ: u32 = 1;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    match options.share_mode(FILE_SHARE_READ).open(path) {
        Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => Ok(None),
        result => result.map(Some),
    }
}
