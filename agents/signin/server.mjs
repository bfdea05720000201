// oidc-provider on loopback, and at /api a resource that needs the scope `models`. Prints its URL once it listens.
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const url = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(url, {
  clients: [{
    client_id: "app",
    client_secret: "app-secret",
    token_endpoint_auth_method: "client_secret_post",
    redirect_uris: [`${url}/back`],
    grant_types: [
      "authorization_code", "refresh_token", "client_credentials", "urn:ietf:params:oauth:grant-type:device_code",
    ],
  }],
  scopes: ["openid", "offline_access", "cloud", "models"],
  features: { clientCredentials: { enabled: true }, deviceFlow: { enabled: true } },
  issueRefreshToken: () => true,
  rotateRefreshToken: true,
});

async function api(request, response) {
  const value = request.headers.authorization.replace("Bearer ", "");
  const token = (await provider.AccessToken.find(value)) ?? (await provider.ClientCredentials.find(value));
  if (!token) response.writeHead(401);
  else if (!token.scopes.has("models")) response.writeHead(403, { "www-authenticate": 'Bearer error="insufficient_scope"' });
  response.end();
}

const routes = { "/api": api, "/back": (request, response) => response.end() };
const oauth = provider.callback();
server.on("request", (request, response) => (routes[request.url.split("?")[0]] ?? oauth)(request, response));
console.log(url);
