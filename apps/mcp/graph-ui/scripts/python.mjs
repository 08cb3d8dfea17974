import process from "node:process";
import { fileURLToPath, URL } from "node:url";

const inEnvironment = process.platform === "win32" ? "Scripts/python.exe" : "bin/python";

/** The interpreter that `scripts/test` installs Waggle for. */
export const python = fileURLToPath(new URL(`../../../../.venv/${inEnvironment}`, import.meta.url));
