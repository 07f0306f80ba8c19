//! A thread that takes jobs from a queue, so that nobody who sends one waits for it.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};

/// Dropping it closes the queue, and waits for the thread to end.
pub struct Worker<Job> {
    queue: Option<Arc<Sender<Job>>>,
    thread: Option<JoinHandle<()>>,
}

impl<Job: Send + 'static> Worker<Job> {
    /// `work` is also given a way to send itself jobs, which doesn't keep the queue open.
    pub fn start(work: impl FnOnce(Receiver<Job>, Weak<Sender<Job>>) + Send + 'static) -> Self {
        let (queue, jobs) = mpsc::channel();
        let queue = Arc::new(queue);
        let own_queue = Arc::downgrade(&queue);
        let thread = thread::spawn(move || work(jobs, own_queue));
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

/// Sends a job, unless the queue has been closed.
pub fn send_if_open<Job>(queue: &Weak<Sender<Job>>, job: Job) {
    if let Some(queue) = queue.upgrade() {
        // If its thread has ended, nobody needs the job.
        let _ = queue.send(job);
    }
}
