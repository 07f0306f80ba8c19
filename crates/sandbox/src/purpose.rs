//! What a sandbox is wanted for, and how the owner gets that done where Postern can't make one.

/// What a check's command starts with, to run in a container that has only the checkout.
pub const IN_CONTAINER: &str = "docker run --rm --network none -v .:/src -w /src IMAGE";

#[derive(Clone, Copy)]
pub enum Purpose {
    Agent,
    Check,
    Shell,
}

impl Purpose {
    /// Says how to go on without Postern's own sandbox.
    pub fn way_out(self) -> String {
        match self {
            Self::Agent => "give a way in to a sandbox of your own that has Git, Python 3 and the agent, as in:\n\
                postern run TASK 'What is to be done' --agent NAME -- docker run -i --rm --network none IMAGE"
                .to_owned(),
            Self::Check => format!(
                "put `sandbox = false` under each [[check]] in the settings. Its command then runs as you, \
                so have that start a container with the project's tools, as in:\n\
                run = \"{IN_CONTAINER} make test\""
            ),
            Self::Shell => "open a shell in a sandbox of your own, as with `docker exec -it CONTAINER sh`. \
                `postern diff TASK` shows the task's work without one"
                .to_owned(),
        }
    }
}
