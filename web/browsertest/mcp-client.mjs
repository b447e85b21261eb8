// @ts-check
// An agent on the official TypeScript SDK. Usage: node mcp-client.mjs 1|2 URL
// Each line of input is a tool call. Each line of output is an Event.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";

/** @typedef {typeof import("@modelcontextprotocol/client")} SDK */
/** @typedef {import("@modelcontextprotocol/client").OAuthClientProvider} Provider */
/** @typedef {{open: string} | {text: string} | {error: string}} Event */

const [major, address] = process.argv.slice(2);

// The two major versions have the same shape, as far as this script uses them.
const sdk = /** @type {SDK} */ (major === "2" ? await import("@modelcontextprotocol/client") : {
  ...await import("@modelcontextprotocol/sdk/client/index.js"),
  ...await import("@modelcontextprotocol/sdk/client/auth.js"),
  ...await import("@modelcontextprotocol/sdk/client/streamableHttp.js"),
});

/** @type {(event: Event) => void} */
const emit = (event) => console.log(JSON.stringify(event));

const listener = createServer((request, response) => {
  response.end("Back at the client.");
  const url = new URL(request.url ?? "", redirectUrl);
  if (url.pathname === "/callback") listener.emit("callback", url.searchParams);
}).listen(0, "127.0.0.1").unref();
await once(listener, "listening");
const redirectUrl = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (listener.address()).port}/callback`;

/**
 * @type {{
 *   client?: import("@modelcontextprotocol/client").StoredOAuthClientInformation,
 *   tokens?: import("@modelcontextprotocol/client").StoredOAuthTokens,
 *   discovery?: import("@modelcontextprotocol/client").OAuthDiscoveryState,
 *   verifier?: string, state?: string,
 * }}
 */
const kept = {};

/** @type {Provider} */
const authProvider = {
  redirectUrl,
  clientMetadata: {
    client_name: "Example agent", redirect_uris: [redirectUrl], token_endpoint_auth_method: "none",
    grant_types: ["authorization_code", "refresh_token"], response_types: ["code"],
  },
  state: () => (kept.state = randomUUID()),
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
  codeVerifier: () => kept.verifier ?? "",
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  invalidateCredentials: () => void delete kept.tokens,
  redirectToAuthorization: (url) => emit({ open: url.href }),
};

/** @type {(call: {name: string, arguments: Record<string, unknown>}) => Promise<string>} */
async function callTool(call) {
  const transport = new sdk.StreamableHTTPClientTransport(new URL(address), { authProvider });
  const client = new sdk.Client({ name: "example", version: "1" }, { versionNegotiation: { mode: "auto" } });
  try {
    await client.connect(transport);
    await client.listTools(); // The SDK refuses a list that breaks its schema.
    const [first] = (await client.callTool(call)).content;
    return first.type === "text" ? first.text : first.type;
  } catch (error) {
    if (!(error instanceof sdk.UnauthorizedError)) throw error;
    const [answer] = /** @type {[URLSearchParams]} */ (await once(listener, "callback"));
    const code = answer.get("code");
    if (code === null || answer.get("state") !== kept.state) throw new Error(answer.get("error") ?? "wrong state");
    await transport.finishAuth(code, answer.get("iss") ?? undefined);
    return await callTool(call);
  } finally {
    await client.close();
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  emit(await callTool(JSON.parse(line)).then((text) => ({ text }), (error) => ({ error: String(error) })));
}
