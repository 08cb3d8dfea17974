import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const onPath = (name: string) =>
  (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));

/** The first of these programs that is on the path. */
export const findProgram = (...names: string[]) => names.flatMap(onPath).find(existsSync);
