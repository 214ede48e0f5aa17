//! The variables of the environment that say what to record.

use std::ffi::OsString;
use std::num::{IntErrorKind, NonZeroU64};
use std::path::PathBuf;

use super::file::Failure;

pub struct Settings {
    pub first: u64,
    pub frames: u64,
    /// How many frames a ring keeps.
    pub last: Option<u64>,
    pub control: Option<PathBuf>,
}

impl Settings {
    pub fn read(variable: impl Fn(&'static str) -> Option<OsString>) -> Result<Self, Failure> {
        let text = |name| trimmed(variable(name));
        let number = |name| text(name).map(|text| whole_number(name, &text.to_string_lossy())).transpose();
        Ok(Self {
            first: number("ECSTEP_FIRST")?.unwrap_or(1),
            frames: number("ECSTEP_FRAMES")?.unwrap_or(u64::MAX),
            last: number("ECSTEP_LAST")?,
            control: text("ECSTEP_CONTROL").map(PathBuf::from),
        })
    }
}

/// A variable with nothing but spaces counts as not set.
pub fn trimmed(value: Option<OsString>) -> Option<OsString> {
    let value = value?.into_string().map_or_else(|bytes| bytes, |text| text.trim().into());
    (!value.is_empty()).then_some(value)
}

fn whole_number(name: &str, text: &str) -> Result<u64, Failure> {
    match text.parse::<NonZeroU64>() {
        Ok(number) => Ok(number.get()),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Ok(u64::MAX),
        Err(_) => Err(Failure::cannot_record(format!(
            "{name} must be a whole number from 1 up, not \"{text:.40}\""
        ))),
    }
}
