import type { Shape } from "./geometry";
import { arrange } from "./layout";

addEventListener("message", ({ data }: MessageEvent<Shape>) => postMessage(arrange(data)));
