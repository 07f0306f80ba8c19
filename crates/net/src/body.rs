//! Reading a reply without letting the server decide how much memory that takes.

use reqwest::Response;

#[derive(Debug)]
pub enum BodyError {
    TooLarge,
    /// The connection failed, or the time limit passed.
    Transfer(reqwest::Error),
}

/// Reads the whole body, unless it is over `limit` bytes. The response keeps its status and headers.
pub async fn read_body(response: &mut Response, limit: usize) -> Result<Vec<u8>, BodyError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(BodyError::Transfer)? {
        if body.len() + chunk.len() > limit {
            return Err(BodyError::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn read(body: &'static str, limit: usize) -> Result<Vec<u8>, BodyError> {
        read_body(&mut axum::http::Response::new(body).into(), limit).await
    }

    #[tokio::test]
    async fn body_may_reach_the_limit_but_not_pass_it() {
        assert_eq!(read("four", 4).await.unwrap(), b"four");
        assert!(matches!(read("four", 3).await, Err(BodyError::TooLarge)));
    }
}
