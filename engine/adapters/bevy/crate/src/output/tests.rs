use std::fs::{self, File};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process;

use super::*;

const OPEN: u32 = u32::from_le_bytes(*b"OPEN");
const END_MARK: [u32; 4] = [0, 0xEC57_E9B1, 0, 0];
const KIND: u8 = Tag::Kind as u8;
const FRAME: u8 = Tag::Frame as u8;
const STARTED: u8 = Tag::Started as u8;

/// A file that goes with its test.
struct Scratch(PathBuf);

impl Scratch {
    fn new(name: &str) -> Self {
        Self(env::temp_dir().join(format!("bevy_ecstep-{}-{name}", process::id())))
    }

    fn output(&self, variables: &[(&str, &str)]) -> Output {
        Output::create(&self.0, settings(variables).unwrap()).unwrap()
    }

    fn read(&self) -> Contents {
        Contents::of(&fs::read(&self.0).unwrap()[24..])
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// The tags in each whole block, the last head, and the tags that follow that.
struct Contents {
    blocks: Vec<Vec<u8>>,
    head: [u32; 4],
    unfinished: Vec<u8>,
}

impl Contents {
    fn of(mut data: &[u8]) -> Self {
        let mut blocks = Vec::new();
        while let size @ 1.. = word(data, 0) as usize {
            blocks.push(tags(&data[16..16 + size]));
            data = &data[16 + size..];
        }
        Self { blocks, head: [0, 4, 8, 12].map(|at| word(data, at)), unfinished: tags(&data[16..]) }
    }
}

fn word(data: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(data[at..at + 4].try_into().unwrap())
}

fn tags(mut records: &[u8]) -> Vec<u8> {
    let mut tags = Vec::new();
    while let [tag @ 1..=u8::MAX, ..] = records {
        tags.push(*tag);
        records = &records[5 + word(records, 1) as usize..];
    }
    tags
}

fn settings(variables: &[(&str, &str)]) -> Result<Settings, Failure> {
    Settings::read(|name| variables.iter().find(|(key, _)| *key == name).map(|(_, text)| text.into()))
}

fn begin(output: &mut Output) -> Option<Turn> {
    let turn = output.begin_frame();
    output.record(Tag::Frame, &(1, true));
    turn
}

fn frame(output: &mut Output) -> Option<Turn> {
    let turn = begin(output);
    output.end_frame();
    turn
}

#[test]
fn only_the_frames_asked_for_are_recorded_and_the_first_has_all_declarations() {
    let trace = Scratch::new("span");
    let mut output = trace.output(&[("ECSTEP_FIRST", " 3\r"), ("ECSTEP_FRAMES", "2"), ("ECSTEP_LAST", " ")]);
    let turns: Vec<_> = (0..6)
        .filter_map(|_| {
            output.declare(Tag::Kind, &(0,));
            frame(&mut output).map(|turn| (turn.number, turn.is_continuous))
        })
        .collect();
    assert_eq!(turns, [(3, false), (4, true)]);
    assert!(output.is_over());
    drop(output);
    assert_eq!(trace.read().blocks, [vec![KIND, KIND, KIND, FRAME], vec![KIND, FRAME]]);
    assert_eq!(trace.read().head, END_MARK);
}

#[test]
fn a_bad_number_is_refused_by_name() {
    for text in ["0", "-1", "1.5", "ten"] {
        let reason = settings(&[("ECSTEP_LAST", text)]).err().unwrap().reason;
        assert_eq!(reason, format!("ECSTEP_LAST must be a whole number from 1 up, not \"{text}\""));
    }
}

#[test]
fn a_flush_leaves_the_frame_so_far_and_takes_back_a_panic() {
    let trace = Scratch::new("flush");
    let mut output = trace.output(&[]);
    begin(&mut output);
    output.crashed();
    assert_eq!((trace.read().head, trace.read().unfinished), ([0, OPEN, 3, 7], vec![FRAME]));
    output.record(Tag::Started, &(0,));
    output.flush();
    assert_eq!((trace.read().head, trace.read().unfinished), ([0, OPEN, 0, 0], vec![FRAME, STARTED]));
    output.crashed();
    output.end_frame();
    assert_eq!((trace.read().head, trace.read().blocks), ([0, OPEN, 0, 0], vec![vec![FRAME, STARTED]]));
}

#[test]
fn a_panic_after_the_last_recorded_frame_is_noted_as_that() {
    let trace = Scratch::new("unwind");
    let unwound = catch_unwind(AssertUnwindSafe(|| {
        let mut output = trace.output(&[("ECSTEP_FRAMES", "1")]);
        frame(&mut output);
        panic!("the game's own");
    }));
    assert!(unwound.is_err());
    assert_eq!(trace.read().head, [0, OPEN, 3, 256 + 7]);
}

#[test]
fn each_lap_of_a_ring_declares_everything_again_and_keeps_to_its_lane() {
    const CHUNK: usize = 65_536;
    let trace = Scratch::new("ring");
    let mut output = trace.output(&[("ECSTEP_LAST", "2")]);
    output.declare(Tag::Kind, &("x".repeat(2 * CHUNK),));
    let restarts: Vec<_> = (0..5).map(|_| frame(&mut output).unwrap().is_restart).collect();
    assert_eq!(restarts, [false, false, true, false, true]);
    drop(output);
    let data = fs::read(&trace.0).unwrap();
    assert_eq!((&data[28..32], word(&data, 32), word(&data, 40)), (&b"RING"[..], 2, 2));
    let lane =
        |lap| Contents::of(&data[48..].chunks(CHUNK).skip(lap).step_by(2).collect::<Vec<_>>().concat());
    let first = vec![Tag::Restarted as u8, KIND, FRAME];
    assert_eq!(lane(1).blocks, [first.clone(), vec![FRAME]]);
    assert_eq!((lane(0).blocks, lane(0).head, lane(0).unfinished), (vec![first], [0, OPEN, 1, 0], vec![]));
}

#[test]
fn a_trace_that_is_being_written_is_not_taken_over() {
    let trace = Scratch::new("held");
    let mut output = trace.output(&[]);
    frame(&mut output);
    let failure = Output::create(&trace.0, settings(&[]).unwrap()).err().unwrap();
    assert_eq!(failure.reason, "another program is recording to it");
    assert_eq!(trace.read().blocks, [[FRAME]]);
}

#[test]
fn a_frame_that_is_too_large_ends_the_recording_and_keeps_those_before() {
    let trace = Scratch::new("large");
    let mut output = trace.output(&[]);
    frame(&mut output);
    begin(&mut output);
    output.record(Tag::Cells, &("x".repeat(MOST_FRAME_BYTES),));
    output.end_frame();
    assert!(output.is_over() && frame(&mut output).is_none());
    drop(output);
    assert_eq!((trace.read().blocks, trace.read().head), (vec![vec![FRAME]], [0, OPEN, 7, 0]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_told_from_other_failures() {
    let failure = Output::create(Path::new("/dev/full"), settings(&[]).unwrap()).err().unwrap();
    assert_eq!((failure.note, failure.problem), (Note::DiskFull, "cannot write to"));
}

#[cfg(unix)]
#[test]
fn the_game_waits_after_the_frame_in_the_control_file_until_nobody_holds_that() {
    let (trace, control) = (Scratch::new("paused"), Scratch::new("control"));
    fs::write(&control.0, format!("{:<20}\n", 2)).unwrap();
    let holder = File::open(&control.0).unwrap();
    holder.lock().unwrap();
    let mut output = trace.output(&[("ECSTEP_CONTROL", control.0.to_str().unwrap())]);
    let file = Arc::clone(&output.file);
    let game = thread::spawn(move || (0..4).filter_map(|_| frame(&mut output)).count());
    while lock(&file).note() != Note::Paused && !game.is_finished() {
        thread::sleep(Duration::from_millis(1));
    }
    assert_eq!((trace.read().blocks.len(), trace.read().head), (2, [0, OPEN, 2, 0]));
    drop(holder);
    assert_eq!(game.join().unwrap(), 4);
}
