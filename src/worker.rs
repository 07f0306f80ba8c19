//! A thread that takes jobs from a queue, so that nobody who sends one waits for it.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

/// Dropping it closes the queue, and waits for the thread to end.
pub struct Worker<Job>(Option<(Sender<Job>, JoinHandle<()>)>);

impl<Job: Send + 'static> Worker<Job> {
    pub fn start(work: impl FnOnce(Receiver<Job>) + Send + 'static) -> Self {
        let (sender, jobs) = mpsc::channel();
        Self(Some((sender, thread::spawn(move || work(jobs)))))
    }

    pub fn send(&self, job: Job) {
        if let Some((sender, _)) = &self.0 {
            let _ = sender.send(job);
        }
    }
}

impl<Job> Drop for Worker<Job> {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
