#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    postern_ask::fuzz::answer(text);
});
