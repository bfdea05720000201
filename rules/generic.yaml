# yaml-language-server: $schema=schema/provider.json
# For any host that no other file names, so it holds only what is safe anywhere.
version: 1
family: by_model
upstream:
  translated:  # These hold for every upstream that speaks Chat Completions, where many servers know only max_tokens.
    "gpt-[5-9]*": &reasoning {max_tokens_field: max_completion_tokens}  # OpenAI's reasoning models refuse max_tokens.
    "o[1-9]*": *reasoning
request:
  unique_tools: true  # Most providers refuse a name that is declared twice.
  schemas:
    - hoist_required  # A list among the properties is no schema.
  settings:
    no_tools:  # An empty list of tools is refused, and so are their settings without them.
      when: {protocol: openai-chat, tools: none}
      omit: [tools, tool_choice, parallel_tool_calls]
  history:
    - drop_empty_calls  # An empty tool_calls list is refused.
    - pair_results  # A result with a wrong id goes to the one call that it can answer.
    - answer_calls  # A call without a result is refused.
    - keep_orphans  # So is a result without a call; its content stays as text.
    - order_results  # Results must follow their calls directly.
    - unique_ids  # A missing or repeated id makes results ambiguous.
    - mend_arguments  # Servers parse past arguments to fill their chat templates.
response:
  dialects: all
  fake_results: {flags: [success]}
  mend_calls: true
  mend_output: true
  retries: 1
  aliases:  # Models use the names of the agent that they were trained with.
    tools:
      - [bash, shell, terminal, run_command, run_shell_command, run_terminal_cmd, execute_command, execute_bash, exec_command]
      - [read, read_file, view_file, open_file]
      - [write, write_file, write_to_file]
      - [edit, edit_file, str_replace]
      - [ls, list_dir, list_directory, list_files]
      - [grep, grep_search]
      - [web_search, search_web]
      - [web_fetch, fetch_url]
    keys:
      - [path, file_path, file, filename, absolute_path, target_file]
      - [path, dir, directory, dir_path, directory_path]
      - [command, cmd, command_line]
      - [content, contents, file_content, file_text, text]
      - [old_string, old_str, old_text]
      - [new_string, new_str, new_text]
      - [pattern, regex]
      - [query, search_query, q]
      - [url, uri]
      - [cwd, workdir, working_directory]
models:  # Whoever serves these takes only functions over Responses.
  "*gpt-oss*": &functions {request: {custom_tools: functions}}
  "*glm*": *functions
  "*grok*": *functions
  "*llama*": *functions
  "*mimo*": *functions
  "*minimax*": *functions
  "*nemotron*": *functions
