"""Reports and the tracker tools, against a real Gitea and recorded responses."""
