//! The HTTP server with no socket, and with more than one repository.

#![cfg(test)]

mod support;

use std::fs;

use postern_server::transport::http::HttpServer;
use serde_json::json;

use self::support::{Client, Project, serve};

fn shop_and_blog() -> (Project, Project, HttpServer) {
    let shop = Project::new("shop");
    let blog = Project::new("blog");
    let server = serve(&[&shop, &blog]);
    (shop, blog, server)
}

#[tokio::test]
async fn each_repository_is_at_its_own_git_path() {
    let (shop, blog, server) = shop_and_blog();
    let mut client = Client::connect(&server).await;
    for (name, project) in [("shop", &shop), ("blog", &blog)] {
        let refs = client.list_refs(name, &project.token).await.body;
        assert!(refs.contains(&format!("{} refs/heads/agent/work", project.head())), "{refs}");
    }
}

#[tokio::test]
async fn token_picks_the_repository_in_which_a_tool_call_lands() {
    let (shop, blog, server) = shop_and_blog();
    let shop_before = shop.head();
    let blog_before = blog.head();
    let changes = [json!({"path": "post.md", "content": "Hello\n"})];
    let commit = json!({"baseCommit": blog_before, "message": "Add a post", "changes": changes});
    let reply = Client::connect(&server).await.call(&blog.token, "commit_files", commit).await;
    assert_eq!(reply.result()["newHead"], blog.head());
    assert_ne!(blog.head(), blog_before);
    assert_eq!(shop.head(), shop_before);
}

#[tokio::test]
async fn token_opens_no_other_repository_even_on_a_connection_that_has() {
    let (shop, blog, server) = shop_and_blog();
    let mut client = Client::connect(&server).await;
    assert_eq!(client.list_refs("shop", &shop.token).await.status, 200);
    assert_eq!(client.list_refs("shop", &blog.token).await.status, 401);
    assert_eq!(client.get("/blog.git/../shop.git/info/refs", &blog.token).await.status, 404);
}

#[tokio::test]
async fn directions_name_only_the_repository_of_the_token() {
    let (_shop, blog, server) = shop_and_blog();
    let reply = Client::connect(&server).await.get("/", &blog.token).await;
    assert_eq!(reply.body, "Git is at /blog.git, your task at /blog.git/task, and MCP at /mcp\n");
}

#[tokio::test]
async fn unknown_token_is_refused() {
    let (_shop, _blog, server) = shop_and_blog();
    assert_eq!(Client::connect(&server).await.get_head("pstn_unknown").await.status, 401);
}

#[tokio::test]
async fn repository_that_has_moved_stops_only_itself() {
    let (shop, blog, server) = shop_and_blog();
    shop.move_away();
    let mut client = Client::connect(&server).await;
    assert_eq!(client.get_head(&blog.token).await.result()["repoName"], "blog");
    assert_eq!(client.list_refs("blog", &blog.token).await.status, 200);
    assert_eq!(client.list_refs("blog", "pstn_unknown").await.status, 401);
    assert_eq!(client.list_refs("shop", &shop.token).await.status, 503);
    assert_eq!(client.get_head(&shop.token).await.status, 503);
}

#[tokio::test]
async fn repository_with_damaged_tokens_stops_only_itself() {
    let (shop, blog, server) = shop_and_blog();
    fs::write(blog.database_file(), "").unwrap();
    let mut client = Client::connect(&server).await;
    assert_eq!(client.get_head(&shop.token).await.result()["repoName"], "shop");
    assert_eq!(client.get_head(&blog.token).await.status, 500);
}

#[tokio::test]
async fn token_that_two_repositories_know_picks_neither() {
    let (shop, blog, server) = shop_and_blog();
    shop.give_tokens_to(&blog);
    assert_eq!(Client::connect(&server).await.get_head(&shop.token).await.status, 409);
}

#[tokio::test]
async fn revoking_a_token_spares_its_namesake_in_another_repository() {
    let (shop, blog, server) = shop_and_blog();
    let mut revoked = Client::connect(&server).await;
    let mut spared = Client::connect(&server).await;
    spared.get_head(&blog.token).await;
    revoked.get_head(&shop.token).await;
    shop.relay.repository().tokens().revoke("default").unwrap();
    assert!(revoked.is_closed_soon().await);
    assert_eq!(spared.get_head(&blog.token).await.status, 200);
}

#[tokio::test]
async fn stopping_closes_an_idle_stream() {
    let shop = Project::new("shop");
    let server = serve(&[&shop]);
    let mut client = Client::connect(&server).await;
    assert_eq!(client.get_head(&shop.token).await.status, 200);
    server.stop().await;
    assert!(client.is_closed_soon().await);
}

#[tokio::test]
async fn removing_a_repository_ends_its_connections_and_no_others() {
    let (shop, blog, server) = shop_and_blog();
    let mut ended = Client::connect(&server).await;
    let mut spared = Client::connect(&server).await;
    ended.get_head(&shop.token).await;
    spared.get_head(&blog.token).await;
    server.roster().remove("shop");
    assert!(ended.is_closed_soon().await);
    assert_eq!(spared.get_head(&blog.token).await.status, 200);
    assert_eq!(spared.get_head(&shop.token).await.status, 401);
}
