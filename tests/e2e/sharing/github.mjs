// A GitHub on loopback, laid out as an Enterprise Server: `github.mjs FOLDER` serves the bare repositories below it.
//
// FOLDER/scene.json says what exists and what goes wrong, and is read for every request. Each request is noted in
// FOLDER/log.jsonl, with a `violation` if it or its reply departs from GitHub's description.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { operationOf } from "./description.mjs";

const folder = process.argv[2];
/** Small, so that a short list has several pages. */
const PAGE = 2;
const pulls = [];

function git(request, url, body, scene, note) {
  const login = `Basic ${btoa(`x-access-token:${scene.token}`)}`;
  note.operation = url.pathname.endsWith("git-receive-pack") ? "push" : "git";
  if (request.headers.authorization !== login) return [401, { "www-authenticate": "Basic" }, ""];
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: folder,
    GIT_HTTP_EXPORT_ALL: "1",
    REMOTE_USER: "token",
    REQUEST_METHOD: request.method,
    PATH_INFO: url.pathname,
    QUERY_STRING: url.search.slice(1),
    CONTENT_TYPE: request.headers["content-type"],
    HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    GIT_PROTOCOL: request.headers["git-protocol"],
  };
  const { stdout } = spawnSync("git", ["http-backend"], { env, input: body, maxBuffer: 1 << 28 });
  const end = stdout.indexOf("\r\n\r\n");
  const lines = stdout.subarray(0, end).toString().split("\r\n");
  const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
  return [parseInt(Status), headers, stdout.subarray(end + 4)];
}

function paged(items, url) {
  const [page, next] = [Number(url.searchParams.get("page") ?? 1), new URL(url)];
  next.searchParams.set("page", page + 1);
  const headers = items.length > page * PAGE ? { link: `<${next}>; rel="next"` } : {};
  return [200, headers, items.slice((page - 1) * PAGE, page * PAGE)];
}

function open(url, { head, base, title, body, draft }, owner, name) {
  const has = (branch) =>
    spawnSync("git", ["-C", path.join(folder, owner, `${name}.git`), "show-ref", `refs/heads/${branch}`]).status === 0;
  const refuse = (message) => [422, {}, { message: "Validation Failed", errors: [{ code: "custom", message }] }];
  if (!has(head) || !has(base)) return refuse("A branch does not exist.");
  if (pulls.some((pull) => pull.head.ref === head)) return refuse("A pull request already exists.");
  if (body.length > 65536 || title.length > 256) return refuse("The text is too long.");
  const number = 100 + pulls.length;
  const [html_url, label] = [`${url.origin}/${owner}/${name}/pull/${number}`, `${owner}:${head}`];
  pulls.push({ number, html_url, title, body, draft, state: "open", head: { ref: head, label }, base: { ref: base } });
  return [201, {}, pulls.at(-1)];
}

function perform(operation, url, body, scene) {
  const [owner, name, , number] = url.pathname.split("/").slice(4);
  const { comments = [], movedTo, ...issue } = scene.issues?.[number] ?? {};
  const query = (key) => url.searchParams.get(key);
  if (operation.startsWith("issues/") && !scene.issues?.[number]) return [404, {}, { message: "Not Found" }];
  if (movedTo) return [301, { location: movedTo }, { message: "Moved Permanently" }];
  if (operation === "issues/get")
    return [200, {}, { ...issue, comments: comments.length, comments_url: `${url}/comments` }];
  if (operation === "issues/list-comments") return paged(comments, url);
  if (operation === "actions/get-workflow-run") return [200, {}, scene.run];
  if (operation === "pulls/create") return open(url, body, owner, name);
  if (operation !== "pulls/list") throw new Error(`${operation} is not for redgreen to call`);
  const all = pulls.map((pull) => ({ ...pull, state: scene.closed ? "closed" : pull.state }));
  const fits = ({ state, head, base }) =>
    [state, "all"].includes(query("state") ?? "open") &&
    [head.label, null].includes(query("head")) &&
    [base.ref, null].includes(query("base"));
  return paged(all.filter(fits), url);
}

const spent = new Set();

function rest(request, url, bytes, scene, note) {
  const { accept, authorization, "user-agent": agent, "x-github-api-version": version } = request.headers;
  if (accept !== "application/vnd.github+json" || !agent || !version) throw new Error("a header is missing");
  note.body = bytes.length ? JSON.parse(bytes) : undefined;
  const { name, reply } = operationOf(
    request.method,
    url.pathname.slice("/api/v3".length),
    url.searchParams,
    note.body,
  );
  note.operation = name;
  const isDue = (fault) => fault.operation === name && !(fault.once && spent.has(JSON.stringify(fault)));
  const fault = scene.faults?.find(isDue);
  spent.add(JSON.stringify(fault));
  if (fault?.afterEffect) perform(name, url, note.body, scene);
  const isAllowed = authorization === `Bearer ${scene.token}` || (!authorization && request.method === "GET");
  const [status, headers, given] = !isAllowed
    ? [401, {}, { message: "Bad credentials" }]
    : fault
      ? [fault.status, fault.headers, { message: fault.message ?? "No" }]
      : perform(name, url, note.body, scene);
  return [status, { "content-type": "application/json", ...headers }, JSON.stringify(reply(status, given))];
}

const server = http.createServer(async (request, response) => {
  const [url, body] = [new URL(request.url, `http://${request.headers.host}`), await buffer(request)];
  const [scene, note] = [JSON.parse(fs.readFileSync(path.join(folder, "scene.json"))), { path: request.url }];
  let answer = [500, {}, ""];
  try {
    answer = (url.pathname.startsWith("/api/v3/") ? rest : git)(request, url, body, scene, note);
  } catch (error) {
    note.violation = error.stack;
  }
  fs.appendFileSync(path.join(folder, "log.jsonl"), `${JSON.stringify({ ...note, status: answer[0] })}\n`);
  response.writeHead(answer[0], answer[1]).end(answer[2]);
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
// The test that started it holds the other end, also if that is killed.
process.stdin.on("end", () => process.exit()).resume();
