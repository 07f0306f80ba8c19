//! A thread that takes jobs from a queue, so that nobody who sends one waits for it.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

/// Dropping it closes the queue, and waits for the thread to end.
pub struct Worker<Job> {
    queue: Option<Sender<Job>>,
    thread: Option<JoinHandle<()>>,
}

impl<Job: Send + 'static> Worker<Job> {
    pub fn start(work: impl FnOnce(Receiver<Job>) + Send + 'static) -> Self {
        let (queue, jobs) = mpsc::channel();
        let thread = thread::spawn(move || work(jobs));
        Self { queue: Some(queue), thread: Some(thread) }
    }

    pub fn send(&self, job: Job) {
        if let Some(queue) = &self.queue
            && queue.send(job).is_err()
        {
            tracing::warn!("a job was dropped, since its worker has ended");
        }
    }
}

impl<Job> Drop for Worker<Job> {
    fn drop(&mut self) {
        self.queue = None;
        if let Some(thread) = self.thread.take()
            && thread.join().is_err()
        {
            tracing::warn!("a worker ended with a panic");
        }
    }
}
