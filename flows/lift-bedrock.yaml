toolmend_recording: 2
exchanges:

- recorded: true
  url: https://bedrock-runtime.us-east-1.amazonaws.com/model/qwen.qwen3-32b-v1%3A0/converse-stream
  name: r01304029
  request:
    messages:
    - role: user
      content:
      - text: What is here?
    toolConfig:
      tools:
      - {toolSpec: {name: read_file, inputSchema: {json: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}}}
      - {toolSpec: {name: write_file, inputSchema: {json: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}}}
      - {toolSpec: {name: Bash, inputSchema: {json: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}}}
      - {toolSpec: {name: search, inputSchema: {json: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}}}
      - {toolSpec: {name: get_time, inputSchema: {json: {type: object, properties: {}, required: []}}}}
  # The model:
  #   text: Let me look.
  #   text: <tool_call>{"name": "Bash", "arguments": {"command": "ls"}}</tool_call>
  reply:
    status: 200
    content_type: application/vnd.amazon.eventstream
    streamed: true
    body: !!binary |
      AAAAdwAAAFKrtdNuCzpldmVudC10eXBlBwAMbWVzc2FnZVN0YXJ0DTpjb250ZW50LXR5cGUHABBh
      cHBsaWNhdGlvbi9qc29uDTptZXNzYWdlLXR5cGUHAAVldmVudHsicm9sZSI6ICJhc3Npc3RhbnQi
      fVvg0vUAAACwAAAAV4DqEyoLOmV2ZW50LXR5cGUHABFjb250ZW50QmxvY2tEZWx0YQ06Y29udGVu
      dC10eXBlBwAQYXBwbGljYXRpb24vanNvbg06bWVzc2FnZS10eXBlBwAFZXZlbnR7ImNvbnRlbnRC
      bG9ja0luZGV4IjogMCwgInAiOiAiYWJjZGVmZ2giLCAiZGVsdGEiOiB7InRleHQiOiAiTGV0IG1l
      IGxvIn19bCtmeQAAALEAAABXvYo6mgs6ZXZlbnQtdHlwZQcAEWNvbnRlbnRCbG9ja0RlbHRhDTpj
      b250ZW50LXR5cGUHABBhcHBsaWNhdGlvbi9qc29uDTptZXNzYWdlLXR5cGUHAAVldmVudHsiY29u
      dGVudEJsb2NrSW5kZXgiOiAwLCAicCI6ICJhYmNkZWZnaCIsICJkZWx0YSI6IHsidGV4dCI6ICJv
      ay5cbjx0b29sIn19aiFV6QAAALEAAABXvYo6mgs6ZXZlbnQtdHlwZQcAEWNvbnRlbnRCbG9ja0Rl
      bHRhDTpjb250ZW50LXR5cGUHABBhcHBsaWNhdGlvbi9qc29uDTptZXNzYWdlLXR5cGUHAAVldmVu
      dHsiY29udGVudEJsb2NrSW5kZXgiOiAwLCAicCI6ICJhYmNkZWZnaCIsICJkZWx0YSI6IHsidGV4
      dCI6ICJfY2FsbD57XCJuIn19VAjfSwAAALIAAABX+ipASgs6ZXZlbnQtdHlwZQcAEWNvbnRlbnRC
      bG9ja0RlbHRhDTpjb250ZW50LXR5cGUHABBhcHBsaWNhdGlvbi9qc29uDTptZXNzYWdlLXR5cGUH
      AAVldmVudHsiY29udGVudEJsb2NrSW5kZXgiOiAwLCAicCI6ICJhYmNkZWZnaCIsICJkZWx0YSI6
      IHsidGV4dCI6ICJhbWVcIjogXCJCYSJ9faKP/b8AAACyAAAAV/oqQEoLOmV2ZW50LXR5cGUHABFj
      b250ZW50QmxvY2tEZWx0YQ06Y29udGVudC10eXBlBwAQYXBwbGljYXRpb24vanNvbg06bWVzc2Fn
      ZS10eXBlBwAFZXZlbnR7ImNvbnRlbnRCbG9ja0luZGV4IjogMCwgInAiOiAiYWJjZGVmZ2giLCAi
      ZGVsdGEiOiB7InRleHQiOiAic2hcIiwgXCJhcmcifX1woYtgAAAAsQAAAFe9ijqaCzpldmVudC10
      eXBlBwARY29udGVudEJsb2NrRGVsdGENOmNvbnRlbnQtdHlwZQcAEGFwcGxpY2F0aW9uL2pzb24N
      Om1lc3NhZ2UtdHlwZQcABWV2ZW50eyJjb250ZW50QmxvY2tJbmRleCI6IDAsICJwIjogImFiY2Rl
      ZmdoIiwgImRlbHRhIjogeyJ0ZXh0IjogInVtZW50c1wiOiAifX013S2CAAAAsQAAAFe9ijqaCzpl
      dmVudC10eXBlBwARY29udGVudEJsb2NrRGVsdGENOmNvbnRlbnQtdHlwZQcAEGFwcGxpY2F0aW9u
      L2pzb24NOm1lc3NhZ2UtdHlwZQcABWV2ZW50eyJjb250ZW50QmxvY2tJbmRleCI6IDAsICJwIjog
      ImFiY2RlZmdoIiwgImRlbHRhIjogeyJ0ZXh0IjogIntcImNvbW1hbmQifX1To1N1AAAAswAAAFfH
      Smn6CzpldmVudC10eXBlBwARY29udGVudEJsb2NrRGVsdGENOmNvbnRlbnQtdHlwZQcAEGFwcGxp
      Y2F0aW9uL2pzb24NOm1lc3NhZ2UtdHlwZQcABWV2ZW50eyJjb250ZW50QmxvY2tJbmRleCI6IDAs
      ICJwIjogImFiY2RlZmdoIiwgImRlbHRhIjogeyJ0ZXh0IjogIlwiOiBcImxzXCJ9fSJ9fepWT0sA
      AACwAAAAV4DqEyoLOmV2ZW50LXR5cGUHABFjb250ZW50QmxvY2tEZWx0YQ06Y29udGVudC10eXBl
      BwAQYXBwbGljYXRpb24vanNvbg06bWVzc2FnZS10eXBlBwAFZXZlbnR7ImNvbnRlbnRCbG9ja0lu
      ZGV4IjogMCwgInAiOiAiYWJjZGVmZ2giLCAiZGVsdGEiOiB7InRleHQiOiAiPC90b29sX2NhIn19
      Mut3aAAAAKoAAABXqrqcCQs6ZXZlbnQtdHlwZQcAEWNvbnRlbnRCbG9ja0RlbHRhDTpjb250ZW50
      LXR5cGUHABBhcHBsaWNhdGlvbi9qc29uDTptZXNzYWdlLXR5cGUHAAVldmVudHsiY29udGVudEJs
      b2NrSW5kZXgiOiAwLCAicCI6ICJhYmNkZWZnaCIsICJkZWx0YSI6IHsidGV4dCI6ICJsbD4ifX3H
      +7I8AAAAjwAAAFbUnAzrCzpldmVudC10eXBlBwAQY29udGVudEJsb2NrU3RvcA06Y29udGVudC10
      eXBlBwAQYXBwbGljYXRpb24vanNvbg06bWVzc2FnZS10eXBlBwAFZXZlbnR7ImNvbnRlbnRCbG9j
      a0luZGV4IjogMCwgInAiOiAiYWJjZGVmZ2gifdqC+uUAAAB7AAAAUfdMb9ULOmV2ZW50LXR5cGUH
      AAttZXNzYWdlU3RvcA06Y29udGVudC10eXBlBwAQYXBwbGljYXRpb24vanNvbg06bWVzc2FnZS10
      eXBlBwAFZXZlbnR7InN0b3BSZWFzb24iOiAiZW5kX3R1cm4ifecOQksAAAC/AAAATmbRLDsLOmV2
      ZW50LXR5cGUHAAhtZXRhZGF0YQ06Y29udGVudC10eXBlBwAQYXBwbGljYXRpb24vanNvbg06bWVz
      c2FnZS10eXBlBwAFZXZlbnR7InVzYWdlIjogeyJpbnB1dFRva2VucyI6IDEsICJvdXRwdXRUb2tl
      bnMiOiAxNywgInRvdGFsVG9rZW5zIjogMTh9LCAibWV0cmljcyI6IHsibGF0ZW5jeU1zIjogNX19
      zzUbMw==
  # The client gets:
  #   text: Let me look.
  #   call: Bash {"command":"ls"}
  mended:
    reply:
      body: !!binary |
        AAAAdwAAAFKrtdNuCzpldmVudC10eXBlBwAMbWVzc2FnZVN0YXJ0DTpjb250ZW50LXR5cGUHABBh
        cHBsaWNhdGlvbi9qc29uDTptZXNzYWdlLXR5cGUHAAVldmVudHsicm9sZSI6ICJhc3Npc3RhbnQi
        fVvg0vUAAACwAAAAV4DqEyoLOmV2ZW50LXR5cGUHABFjb250ZW50QmxvY2tEZWx0YQ06Y29udGVu
        dC10eXBlBwAQYXBwbGljYXRpb24vanNvbg06bWVzc2FnZS10eXBlBwAFZXZlbnR7ImNvbnRlbnRC
        bG9ja0luZGV4IjogMCwgInAiOiAiYWJjZGVmZ2giLCAiZGVsdGEiOiB7InRleHQiOiAiTGV0IG1l
        IGxvIn19bCtmeQAAAKYAAABXb0pxCAs6ZXZlbnQtdHlwZQcAEWNvbnRlbnRCbG9ja0RlbHRhDTpj
        b250ZW50LXR5cGUHABBhcHBsaWNhdGlvbi9qc29uDTptZXNzYWdlLXR5cGUHAAVldmVudHsiY29u
        dGVudEJsb2NrSW5kZXgiOjAsInAiOiJhYmNkZWZnaCIsImRlbHRhIjp7InRleHQiOiJvay5cbiJ9
        fWEgllYAAACPAAAAVtScDOsLOmV2ZW50LXR5cGUHABBjb250ZW50QmxvY2tTdG9wDTpjb250ZW50
        LXR5cGUHABBhcHBsaWNhdGlvbi9qc29uDTptZXNzYWdlLXR5cGUHAAVldmVudHsiY29udGVudEJs
        b2NrSW5kZXgiOiAwLCAicCI6ICJhYmNkZWZnaCJ92oL65QAAALoAAABXyloLiws6ZXZlbnQtdHlw
        ZQcAEWNvbnRlbnRCbG9ja1N0YXJ0DTpjb250ZW50LXR5cGUHABBhcHBsaWNhdGlvbi9qc29uDTpt
        ZXNzYWdlLXR5cGUHAAVldmVudHsiY29udGVudEJsb2NrSW5kZXgiOjEsInN0YXJ0Ijp7InRvb2xV
        c2UiOnsidG9vbFVzZUlkIjoidG1YcURscDB2IiwibmFtZSI6IkJhc2gifX19DW+C5wAAALMAAABX
        x0pp+gs6ZXZlbnQtdHlwZQcAEWNvbnRlbnRCbG9ja0RlbHRhDTpjb250ZW50LXR5cGUHABBhcHBs
        aWNhdGlvbi9qc29uDTptZXNzYWdlLXR5cGUHAAVldmVudHsiY29udGVudEJsb2NrSW5kZXgiOjEs
        ImRlbHRhIjp7InRvb2xVc2UiOnsiaW5wdXQiOiJ7XCJjb21tYW5kXCI6XCJsc1wifSJ9fX3+8MPh
        AAAAfQAAAFbmaA/WCzpldmVudC10eXBlBwAQY29udGVudEJsb2NrU3RvcA06Y29udGVudC10eXBl
        BwAQYXBwbGljYXRpb24vanNvbg06bWVzc2FnZS10eXBlBwAFZXZlbnR7ImNvbnRlbnRCbG9ja0lu
        ZGV4Ijoxfao1fHUAAAB6AAAAUcosRmULOmV2ZW50LXR5cGUHAAttZXNzYWdlU3RvcA06Y29udGVu
        dC10eXBlBwAQYXBwbGljYXRpb24vanNvbg06bWVzc2FnZS10eXBlBwAFZXZlbnR7InN0b3BSZWFz
        b24iOiJ0b29sX3VzZSJ9ncspgQAAAL8AAABOZtEsOws6ZXZlbnQtdHlwZQcACG1ldGFkYXRhDTpj
        b250ZW50LXR5cGUHABBhcHBsaWNhdGlvbi9qc29uDTptZXNzYWdlLXR5cGUHAAVldmVudHsidXNh
        Z2UiOiB7ImlucHV0VG9rZW5zIjogMSwgIm91dHB1dFRva2VucyI6IDE3LCAidG90YWxUb2tlbnMi
        OiAxOH0sICJtZXRyaWNzIjogeyJsYXRlbmN5TXMiOiA1fX3PNRsz
  report:
    provider: bedrock
    protocol: bedrock
    repairs:
    - {rule: hermes, place: 'reply, characters 13-84', summary: text became a call to Bash, before: '<tool_call>{"name": "Bash", "arguments": {"command": "ls"}}</tool_call>', after: [{arguments: '{"command":"ls"}', id: tmXqDlp0v, name: Bash}]}
    reply_tool_call_count: 1
    model: qwen.qwen3-32b-v1:0
    valid_calls_after: 1
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://bedrock-runtime.us-east-1.amazonaws.com/model/qwen.qwen3-32b-v1%3A0/converse
  name: r01304029
  based_on: r01304029
  request: $same
  # The model:
  #   text: Let me look.
  #   text: <tool_call>{"name": "Bash", "arguments": {"command": "ls"}}</tool_call>
  reply:
    status: 200
    content_type: application/json
    body:
      output:
        message:
          role: assistant
          content:
          - text: |-
              Let me look.
              <tool_call>{"name": "Bash", "arguments": {"command": "ls"}}</tool_call>
      stopReason: end_turn
      usage:
        inputTokens: 1
        outputTokens: 17
        totalTokens: 18
      metrics:
        latencyMs: 5
    body_spelling: spaced
  # The client gets:
  #   text: Let me look.
  #   call: Bash {"command":"ls"}
  mended:
    reply:
      body:
        output:
          message:
            role: assistant
            content:
            - text: |
                Let me look.
            - toolUse:
                toolUseId: tmXqDlp0v
                name: Bash
                input:
                  command: ls
        stopReason: tool_use
        usage:
          inputTokens: 1
          outputTokens: 17
          totalTokens: 18
        metrics:
          latencyMs: 5
  report: $same
  end: true
