// Loaded by `toolmend run` into a Node that has no NODE_USE_ENV_PROXY, to do the same: send `fetch` and the default
// agents of `http` and `https` through the proxy. A program's own agents and dispatchers are left alone.
"use strict";

const http = require("http");
const https = require("https");
const net = require("net");
const tls = require("tls");

const DISPATCHER = Symbol.for("undici.globalDispatcher.1");
const { HTTPS_PROXY, TOOLMEND_URL, NO_PROXY, no_proxy } = process.env;
const bypassed = (no_proxy || NO_PROXY || "").toLowerCase().split(/[\s,]+/).filter(Boolean);

function isBypassed(host, port) {
  const name = `.${host.toLowerCase()}`;
  return bypassed.some((entry) => {
    const domain = `.${entry.replace(/^\*?\./, "")}`;
    return entry === "*" || name.endsWith(domain) || `${name}:${port}`.endsWith(domain);
  });
}

function tunnel(host, port, done) {
  const target = `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
  http
    .request(TOOLMEND_URL, { method: "CONNECT", path: target, headers: { host: target }, agent: false })
    .on("connect", ({ statusCode }, socket, head) => {
      if (statusCode !== 200) {
        socket.destroy();
        return done(new Error(`toolmend could not connect to ${target} (status ${statusCode})`));
      }
      if (head.length) socket.unshift(head);
      done(null, socket.setNoDelay());
    })
    .on("error", done)
    .end();
}

function divertAgent(agent, secure) {
  const direct = agent.createConnection.bind(agent);
  agent.createConnection = (options, done) => {
    if (options.socketPath || isBypassed(options.host, options.port)) return direct(options, done);
    tunnel(options.host, options.port, (error, socket) =>
      error ? done(error) : done(null, secure ? direct({ ...options, socket }) : socket),
    );
  };
}

function connectForFetch({ hostname, protocol, port, servername }, done) {
  const secure = protocol === "https:";
  const host = hostname.replace(/^\[|\]$/g, "");
  port = port || (secure ? 443 : 80);
  const whenReady = (socket, event, then) =>
    socket.once("error", done).once(event, () => then(null, socket.off("error", done)));
  const connected = (error, socket) => {
    if (error || !secure) return done(error, socket);
    servername = servername || (net.isIP(host) ? undefined : host);
    whenReady(tls.connect({ socket, host, servername, ALPNProtocols: ["http/1.1"] }), "secureConnect", done);
  };
  if (isBypassed(host, port)) whenReady(net.connect({ host, port }), "connect", connected);
  else tunnel(host, port, connected);
}

if (TOOLMEND_URL && HTTPS_PROXY === TOOLMEND_URL && !process.allowedNodeEnvironmentFlags.has("--use-env-proxy")) {
  divertAgent(http.globalAgent, false);
  divertAgent(https.globalAgent, true);
  if (typeof Headers === "function") {
    new Headers(); // Node loads its copy of undici on first use, and exports no class of dispatcher.
    const Agent = globalThis[DISPATCHER]?.constructor;
    if (Agent?.name === "Agent") globalThis[DISPATCHER] = new Agent({ connect: connectForFetch });
  }
}
