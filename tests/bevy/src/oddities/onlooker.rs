//! These systems change nothing, so Bevy tells of no line in this file.

use bevy_ecs::{entity_disabling::Disabled, prelude::*};

use super::{Fuel, Radio, Rock, Ship};

pub fn count<T: Component>(all: Query<&Fuel, (With<T>, Allow<Disabled>)>) {
    println!("{}", all.count());
}

pub struct Tower;

impl Tower {
    pub fn listen(_: NonSend<Radio>, _: Query<Option<&Fuel>, Or<(With<Ship>, With<Rock>)>>) {}
}
