#!/usr/bin/env node
import { readdirSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { printable } from "../log/log.ts";
import { UserError } from "../log/user-error.ts";
import { VERSION } from "../package.ts";

const USAGE_ERROR = 2;

const program = new Command("watchkeeper")
  .description("Runs Kubernetes controllers as durable state machines, and says why an object is stuck.")
  .version(VERSION)
  .exitOverride();

// Each file in commands/ is one command. It imports what it needs when it runs, so start-up pays for one alone.
const folder = new URL("commands/", import.meta.url);
const all = readdirSync(folder).filter((file) => file.endsWith(".js"));
const named = all.filter((file) => file === `${process.argv[2]}.js`);
for (const file of named.length > 0 ? named : all) {
  const { declare }: { declare: (command: Command) => void } = await import(new URL(file, folder).href);
  declare(program.command(file.slice(0, -".js".length)));
}

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof UserError)
    console.error(`watchkeeper: ${error.message.split("\n").map(printable).join("\n")}`);
  else if (!(error instanceof CommanderError)) {
    // Thrown on, it would exit with 1, which for `diff` means that there are differences.
    console.error(error);
    process.exit(USAGE_ERROR);
  }
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : USAGE_ERROR;
}
