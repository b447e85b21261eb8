// @ts-check
// The conformance suite imports fs.globSync, which Debian's Node.js 20 lacks. Only its
// commands for testing SDKs call it, so a name with nothing behind it is enough.
import { register } from "node:module";

/** @type {(source: string) => string} */
const asModule = (source) => `data:text/javascript,${encodeURIComponent(source)}`;

const fs = asModule(`export * from "node:fs"; export { default } from "node:fs"; export const globSync = undefined;`);

register(asModule(`export const resolve = (name, context, next) =>
  next(name === "fs" && context.parentURL.includes("/conformance/") ? ${JSON.stringify(fs)} : name, context);`));
