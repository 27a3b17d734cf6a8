import { PassThrough } from "node:stream";

import winston from "winston";

import { answer, scratch } from "./_shared.js";

const { format, transports } = winston;

export default answer(async () => {
  const [stream, file] = [new PassThrough(), new transports.File({ filename: `${scratch()}/app.log` })];
  const logger = winston.createLogger({ format: format.combine(format.splat(), format.json()), defaultMeta: { service: "users" }, transports: [new transports.Console(), new transports.Stream({ stream }), file] });
  logger.info("Hello %s", "é");
  logger.debug("hidden");
  logger.child({ id: 1 }).error("failed");
  await new Promise((resolve) => logger.on("finish", resolve).end());
  return String(stream.read());
});
