//! One connection to a server, from its handshake to its end.

use postern_app::error::Result;
use postern_probe::{Connection, Options, Server, Target};

use super::server_output;

/// Does `work` on a new connection. If that fails, the server's stderr is shown.
pub async fn with_connection<T>(
    target: &Target,
    options: Options,
    work: impl AsyncFnOnce(&Connection, Server) -> Result<T>,
) -> Result<T> {
    let mut connection = Connection::start(target, options)?;
    let outcome = match connection.handshake().await {
        Ok(server) => work(&connection, server).await,
        Err(error) => Err(error.into()),
    };
    let output = connection.close().await;
    server_output::show(&output, outcome.is_err());
    outcome
}
