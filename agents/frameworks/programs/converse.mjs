import { readFile } from "node:fs/promises";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const question = { role: "user", content: "What does token.txt say?" };
const read_file = tool({
  description: "Read a text file.",
  inputSchema: z.object({ path: z.string() }),
  execute: ({ path }) => readFile(path, "utf8"),
});

export async function converse(model) {
  const settings = { model, tools: { read_file }, stopWhen: stepCountIs(3), maxRetries: 0 };
  const first = await generateText({ ...settings, messages: [question] });
  console.log(first.text);
  const history = first.responseMessages ?? first.response.messages;
  const second = streamText({ ...settings, messages: [question, ...history, question] });
  console.log(await second.text);
}
