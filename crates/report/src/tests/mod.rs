//! Whole reports, at a fixed time.

mod brief;
mod facts;
mod formats;
mod languages;
mod samples;
mod sections;
mod tasks;
