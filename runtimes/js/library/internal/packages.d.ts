// The npm packages that come without types.

declare module "events/";
declare module "readable-stream";
declare module "string_decoder/";
