// The npm packages that come without types.

declare module "path-browserify";
declare module "readable-stream";
declare module "whatwg-url";
declare module "ws";
