import winston from "winston";
import { printable, type Log, type LogLevel } from "./log.ts";

const readable = winston.format.printf(({ timestamp, level, message, ...fields }) => {
  const pairs = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ` ${key}=${JSON.stringify(value)}`);
  return printable(
    `${String(timestamp).slice(11, 19)} ${level.padEnd(5)} ${String(message)}${pairs.join("")}`,
  );
});

/** winston's own JSON format builds a new serializer for each entry. */
const json = winston.format.printf((entry) => JSON.stringify(entry));

/** One line per entry: readable on a terminal, JSON elsewhere. */
export function createLog(level: LogLevel, stream: NodeJS.WritableStream & { isTTY?: boolean }): Log {
  const logger = winston.createLogger({
    level,
    format: winston.format.combine(winston.format.timestamp(), stream.isTTY ? readable : json),
    transports: [new winston.transports.Stream({ stream })],
  });
  // winston formats an entry before it drops it.
  const at = (name: LogLevel): Log[LogLevel] =>
    logger.isLevelEnabled(name)
      ? (message, fields) => void logger.log({ level: name, message, ...fields })
      : () => {};
  return { error: at("error"), warn: at("warn"), info: at("info"), debug: at("debug") };
}
