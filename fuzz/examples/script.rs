#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(script) = postern_probe::script::Script::parse(text, []) {
        assert!(!script.steps.is_empty());
    }
});
