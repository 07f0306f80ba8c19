// Clones or pushes with isomorphic-git. Arguments: clone or push, a URL with a token in it, and a folder.
// A push that is refused prints why.
import fs from "node:fs";
import process from "node:process";
import git from "isomorphic-git";
import http from "isomorphic-git/http/node";

const [action, url = "", dir = ""] = process.argv.slice(2);
try {
  await (action === "clone" ? git.clone : git.push)({ fs, http, dir, url });
} catch (error) {
  if (!(error instanceof git.Errors.GitPushError)) throw error;
  process.stdout.write(error.message);
}
