import { converse } from "./converse.mjs";
import { openai } from "@ai-sdk/openai";

const model = openai("qwen3-coder");

await converse(model);
