#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(script) = text.parse::<postern_probe::script::Script>() {
        assert!(!script.steps.is_empty());
    }
});
