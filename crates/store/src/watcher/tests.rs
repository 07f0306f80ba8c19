use std::fs;
use std::sync::mpsc::Receiver;

use tempfile::TempDir;

use super::*;

/// Only a failing test waits this long.
const TIMEOUT: Duration = Duration::from_secs(60);

fn on_change() -> (OnChange, Receiver<()>) {
    let (sender, woken) = mpsc::channel();
    let on_change = move || {
        let _ = sender.send(());
    };
    (Arc::new(on_change), woken)
}

#[test]
fn notification_alone_tells_of_a_file_that_is_replaced() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("settings");
    let (on_change, woken) = on_change();
    let subscription = Subscription::start(&[Watched::File(file.clone())], on_change).unwrap();
    assert!(subscription.is_complete());

    fs::write(folder.path().join("draft"), "new").unwrap();
    fs::rename(folder.path().join("draft"), &file).unwrap();
    woken.recv_timeout(TIMEOUT).unwrap();
}

#[test]
fn ending_one_subscription_leaves_another_on_the_same_folder() {
    let folder = TempDir::new().unwrap();
    let watched = [Watched::File(folder.path().join("news"))];
    let (on_change, woken) = on_change();
    let _lasting = Subscription::start(&watched, on_change).unwrap();
    drop(Subscription::start(&watched, Arc::new(|| {})));

    fs::write(folder.path().join("news"), ".").unwrap();
    woken.recv_timeout(TIMEOUT).unwrap();
}

#[test]
fn polling_alone_tells_of_a_new_file_deep_in_a_folder() {
    let folder = TempDir::new().unwrap();
    let inner = folder.path().join("agent");
    fs::create_dir(&inner).unwrap();
    fs::File::open(&inner).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let (on_change, woken) = on_change();
    let watched = vec![Watched::Folder(folder.path().to_owned())];
    let _watch = Watch::with_subscription(watched, on_change, None);

    fs::write(inner.join("work"), "tip").unwrap();
    woken.recv_timeout(TIMEOUT).unwrap();
}

#[test]
fn file_is_noticed_although_its_folder_is_made_later() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("postern/news");
    let (on_change, woken) = on_change();
    let _watch = Watch::start(vec![Watched::File(file.clone())], move || on_change());

    fs::create_dir(folder.path().join("postern")).unwrap();
    fs::write(file, ".").unwrap();
    woken.recv_timeout(TIMEOUT).unwrap();
}
