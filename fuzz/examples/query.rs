#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = text.parse::<postern_tracker::Query>();
    if let Some(remote) = postern_tracker::Remote::parse(text) {
        assert_eq!(remote.name.to_string().matches('/').count(), 1);
    }
});
