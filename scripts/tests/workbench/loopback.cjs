// Preloaded into a Node server that would listen on every interface: binds a free loopback port, and prints it.
const console = require("node:console");
const dns = require("node:dns");
const { Server } = require("node:net");

const listen = Server.prototype.listen;
Server.prototype.listen = function (/** @type {unknown[]} */ ...args) {
  const ready = args.at(-1);
  this.once("listening", () => {
    console.log(`port ${/** @type {import("node:net").AddressInfo} */ (this.address()).port}`);
    if (typeof ready === "function") ready();
  });
  // Node looks a host up before it binds, but a server that named no host may read its port at once.
  const { lookup } = dns;
  const address = "127.0.0.1";
  const atOnce = (/** @type {string} */ _host, /** @type {object} */ _options, /** @type {Function} */ found) =>
    found(null, [{ address, family: 4 }]);
  Object.assign(dns, { lookup: atOnce });
  try {
    return listen.call(this, { port: 0, host: address });
  } finally {
    Object.assign(dns, { lookup });
  }
};
