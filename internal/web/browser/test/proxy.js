// A proxy in front of the console, which a case can stop, or have answer 502 or drop a connection.

import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { consoleURL } from "./harness.js";

export async function startProxy() {
  const server = createServer((request, response) => {
    if (proxy.drops(request)) return request.socket.destroy();
    if (proxy.fails(request)) return response.writeHead(502, { "Content-Type": "text/html" }).end('<link rel="icon" href="data:,">Bad Gateway');
    const { method, headers } = request;
    const onward = forward(consoleURL + request.url, { method, headers }, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
    request.pipe(onward.on("error", () => response.destroy()));
  });
  server.unref();
  let port = 0;
  const proxy = {
    fails: () => false,
    drops: () => false,
    start: () => once(server.listen(port, "127.0.0.1"), "listening"),
    async stop() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
  await proxy.start();
  port = server.address().port;
  return Object.assign(proxy, { url: `http://127.0.0.1:${port}` });
}
