import { converse } from "./converse.mjs";
import { openai } from "@ai-sdk/openai";

const model = openai.chat("qwen3-coder");

await converse(model);
