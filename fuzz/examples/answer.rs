#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| postern_agent::fuzz::answer(text));
