//! Follows what is running, and has the world compared whenever that changes.

use std::{
    collections::{HashMap, HashSet},
    panic::PanicHookInfo,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use bevy_ecs::{schedule::InternedScheduleLabel, system::RunSystemError, world::World};

use crate::{
    access::Reach, kinds::Depth, mirror::Mirror, ordering::Ordering, output::Output, records::Tag,
    writer::Writer,
};

/// It lives outside the world, where a resource would take an entity id from the game.
#[derive(Clone)]
pub struct Shared(pub Arc<Mutex<Recorder>>);

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, Recorder> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Recorder {
    pub writer: Writer,
    pub mirror: Mirror,
    /// How many systems and conditions have a number.
    pub watched: u32,
    pub schedules: HashSet<InternedScheduleLabel>,
    /// Of the schedules that were built in this frame, by name.
    pub orderings: HashMap<String, Ordering>,
    is_recording: bool,
    running: Vec<Running>,
}

enum Running {
    Schedule,
    System { since: Instant, spent: Duration },
}

/// How much was running before something started. It is given back when that ends.
pub struct Ticket(usize);

impl Recorder {
    pub fn new(output: Output) -> Self {
        Self {
            writer: Writer::new(output),
            mirror: Mirror::default(),
            watched: 0,
            schedules: HashSet::new(),
            orderings: HashMap::new(),
            is_recording: false,
            running: Vec::new(),
        }
    }

    pub fn begin_frame(&mut self, world: &World) {
        if self.is_recording {
            self.end_frame(world); // a panic has left the last one, and the game has caught it
        }
        let Some(turn) = self.writer.output.begin_frame() else { return };
        if turn.is_restart {
            self.mirror.forget();
            self.writer.forget_texts();
        }
        let depth = if turn.is_continuous { Depth::Marks } else { Depth::Numbers };
        self.mirror.compare_world(world, depth, &mut self.writer);
        self.writer.output.record(Tag::Frame, &(turn.number, turn.is_continuous));
        self.is_recording = true;
    }

    pub fn end_frame(&mut self, world: &World) {
        if self.is_recording {
            self.close_what_panicked(0, world);
            self.mirror.compare_world(world, Depth::Numbers, &mut self.writer);
        }
        self.is_recording = false;
        self.writer.declare_sources_of_systems();
        self.writer.output.end_frame();
    }

    pub fn enter(&mut self, schedule: &str, world: &World) -> Option<Ticket> {
        self.is_recording.then(|| {
            if let Some(Running::System { since, spent }) = self.running.last_mut() {
                *spent += since.elapsed();
                self.mirror.compare_world(world, Depth::Marks, &mut self.writer);
            }
            self.writer.output.record(Tag::Entered, &(schedule,));
            self.running.push(Running::Schedule);
            Ticket(self.running.len() - 1)
        })
    }

    pub fn leave(&mut self, ticket: Ticket, world: &World) {
        self.close_what_panicked(ticket.0 + 1, world);
        self.close_last("", "");
    }

    /// `tag` says whether the system runs, or its commands are applied.
    pub fn start(&mut self, tag: Tag, system: u32) -> Option<Ticket> {
        self.is_recording.then(|| {
            self.writer.output.record(tag, &(system,));
            self.writer.output.flush();
            self.running.push(Running::System { since: Instant::now(), spent: Duration::ZERO });
            Ticket(self.running.len() - 1)
        })
    }

    pub fn end(&mut self, ticket: Ticket, error: Option<&RunSystemError>, reach: &mut Reach, world: &World) {
        self.close_what_panicked(ticket.0 + 1, world);
        if let Some(Running::System { since, spent }) = self.running.last_mut() {
            *spent += since.elapsed();
        }
        reach.compare(world, &mut self.mirror, &mut self.writer);
        match error {
            None => self.close_last("", ""),
            Some(RunSystemError::Skipped(why)) => self.close_last("skipped", &why.to_string()),
            Some(RunSystemError::Failed(why)) => {
                self.close_last("failed", why.to_string().lines().next().unwrap_or_default())
            }
        }
    }

    pub fn refused(&mut self, condition: u32) {
        self.writer.output.record(Tag::Refused, &(condition,));
    }

    pub fn panicked(&mut self, panic: &PanicHookInfo) {
        let place = self.writer.place(panic.location());
        self.writer.output.record(Tag::Panicked, &(panic.payload_as_str().unwrap_or_default(), place));
        self.writer.output.crashed();
    }

    fn close_last(&mut self, outcome: &str, message: &str) {
        match self.running.pop() {
            Some(Running::System { spent, .. }) => {
                self.writer.output.record(Tag::Ended, &(spent.as_nanos() as u64, outcome, message))
            }
            Some(Running::Schedule) => self.writer.output.record(Tag::Left, &[(); 0]),
            None => {}
        }
        if let Some(Running::System { since, .. }) = self.running.last_mut() {
            *since = Instant::now();
        }
    }

    /// More than `expected` are running only if the game has caught a panic that left them.
    fn close_what_panicked(&mut self, expected: usize, world: &World) {
        if self.running.len() > expected {
            self.mirror.compare_world(world, Depth::Numbers, &mut self.writer);
        }
        while self.running.len() > expected {
            self.close_last("failed", "It panicked.");
        }
    }
}
