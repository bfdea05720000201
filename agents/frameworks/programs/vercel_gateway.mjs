import { converse } from "./converse.mjs";
import { createOpenAI } from "@ai-sdk/openai";

const gateway = createOpenAI({ baseURL: `${process.env.TOOLMEND_URL}/v1`, apiKey: "unused" });
const model = gateway("vllm/qwen3-coder");

await converse(model);
