// Preloaded into a Node server that would listen on every interface: binds a free loopback port, and prints it.
const console = require("node:console");
const { Server } = require("node:net");

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  const announce = () => console.log(`port ${/** @type {import("node:net").AddressInfo} */ (this.address()).port}`);
  return listen.call(this, { port: 0, host: "127.0.0.1" }, announce);
};
