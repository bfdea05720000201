toolmend_recording: 2
exchanges:

- recorded: true
  url: https://bedrock-runtime.us-east-1.amazonaws.com/model/us.anthropic.claude-sonnet-4-6/invoke-with-response-stream
  name: rcf07b281
  request:
    anthropic_version: bedrock-2023-05-31
    max_tokens: 1024
    messages:
    - role: user
      content: What is here?
    tools:
    - {name: read_file, input_schema: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}
    - {name: write_file, input_schema: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}
    - {name: Bash, input_schema: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}
    - {name: search, input_schema: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}
    - {name: get_time, input_schema: {type: object, properties: {}, required: []}}
  # The model:
  #   text: Let me look.
  #   text: <tool_call>{"name": "Bash", "arguments": {"command": "ls"}}</tool_call>
  reply:
    status: 200
    content_type: application/vnd.amazon.eventstream
    streamed: true
    body: !!binary |
      AAABYQAAAEvrIsopCzpldmVudC10eXBlBwAFY2h1bmsNOmNvbnRlbnQtdHlwZQcAEGFwcGxpY2F0
      aW9uL2pzb24NOm1lc3NhZ2UtdHlwZQcABWV2ZW50eyJieXRlcyI6ICJleUowZVhCbElqb2dJbTFs
      YzNOaFoyVmZjM1JoY25RaUxDQWliV1Z6YzJGblpTSTZJSHNpYVdRaU9pQWliWE5uWHpFaUxDQWlk
      SGx3WlNJNklDSnRaWE56WVdkbElpd2dJbkp2YkdVaU9pQWlZWE56YVhOMFlXNTBJaXdnSW0xdlpH
      VnNJam9nSW0waUxDQWlZMjl1ZEdWdWRDSTZJRnRkTENBaWRYTmhaMlVpT2lCN0ltbHVjSFYwWDNS
      dmEyVnVjeUk2SURFc0lDSnZkWFJ3ZFhSZmRHOXJaVzV6SWpvZ01UZDlmWDA9IiwgInAiOiAiYWJj
      ZGVmZ2gifWT97TkAAADxAAAAS/F4PpwLOmV2ZW50LXR5cGUHAAVjaHVuaw06Y29udGVudC10eXBl
      BwAQYXBwbGljYXRpb24vanNvbg06bWVzc2FnZS10eXBlBwAFZXZlbnR7ImJ5dGVzIjogImV5SjBl
      WEJsSWpvZ0ltTnZiblJsYm5SZllteHZZMnRmYzNSaGNuUWlMQ0FpYVc1a1pYZ2lPaUF3TENBaVky
      OXVkR1Z1ZEY5aWJHOWpheUk2SUhzaWRIbHdaU0k2SUNKMFpYaDBJaXdnSW5SbGVIUWlPaUFpSW4x
      OSIsICJwIjogImFiY2RlZmdoIn38ZMmSAAABGQAAAEsigGEnCzpldmVudC10eXBlBwAFY2h1bmsN
      OmNvbnRlbnQtdHlwZQcAEGFwcGxpY2F0aW9uL2pzb24NOm1lc3NhZ2UtdHlwZQcABWV2ZW50eyJi
      eXRlcyI6ICJleUowZVhCbElqb2dJbU52Ym5SbGJuUmZZbXh2WTJ0ZlpHVnNkR0VpTENBaWFXNWta
      WGdpT2lBd0xDQWlaR1ZzZEdFaU9pQjdJblI1Y0dVaU9pQWlkR1Y0ZEY5a1pXeDBZU0lzSUNKMFpY
      aDBJam9nSWt4bGRDQnRaU0JzYjI5ckxseHVQSFJ2YjJ4ZlkyRnNiRDU3WENKdVlXMWxJbjE5Iiwg
      InAiOiAiYWJjZGVmZ2gifR6eJYcAAAEhAAAAS7PRkmALOmV2ZW50LXR5cGUHAAVjaHVuaw06Y29u
      dGVudC10eXBlBwAQYXBwbGljYXRpb24vanNvbg06bWVzc2FnZS10eXBlBwAFZXZlbnR7ImJ5dGVz
      IjogImV5SjBlWEJsSWpvZ0ltTnZiblJsYm5SZllteHZZMnRmWkdWc2RHRWlMQ0FpYVc1a1pYZ2lP
      aUF3TENBaVpHVnNkR0VpT2lCN0luUjVjR1VpT2lBaWRHVjRkRjlrWld4MFlTSXNJQ0owWlhoMElq
      b2dJbHdpT2lCY0lrSmhjMmhjSWl3Z1hDSmhjbWQxYldWdWRITmNJam9nZTF3aVkyOXRiU0o5ZlE9
      PSIsICJwIjogImFiY2RlZmdoIn11ccIyAAABFQAAAEvncIwmCzpldmVudC10eXBlBwAFY2h1bmsN
      OmNvbnRlbnQtdHlwZQcAEGFwcGxpY2F0aW9uL2pzb24NOm1lc3NhZ2UtdHlwZQcABWV2ZW50eyJi
      eXRlcyI6ICJleUowZVhCbElqb2dJbU52Ym5SbGJuUmZZbXh2WTJ0ZlpHVnNkR0VpTENBaWFXNWta
      WGdpT2lBd0xDQWlaR1ZzZEdFaU9pQjdJblI1Y0dVaU9pQWlkR1Y0ZEY5a1pXeDBZU0lzSUNKMFpY
      aDBJam9nSW1GdVpGd2lPaUJjSW14elhDSjlmVHd2ZEc5dmJGOWpZV3hzUGlKOWZRPT0iLCAicCI6
      ICJhYmNkZWZnaCJ9zwpxdwAAAJEAAABLaEpJ0Qs6ZXZlbnQtdHlwZQcABWNodW5rDTpjb250ZW50
      LXR5cGUHABBhcHBsaWNhdGlvbi9qc29uDTptZXNzYWdlLXR5cGUHAAVldmVudHsiYnl0ZXMiOiAi
      ZXlKMGVYQmxJam9nSW5CcGJtY2lmUT09IiwgInAiOiAiYWJjZGVmZ2gifSgI5moAAACxAAAAS6mL
      ZtULOmV2ZW50LXR5cGUHAAVjaHVuaw06Y29udGVudC10eXBlBwAQYXBwbGljYXRpb24vanNvbg06
      bWVzc2FnZS10eXBlBwAFZXZlbnR7ImJ5dGVzIjogImV5SjBlWEJsSWpvZ0ltTnZiblJsYm5SZllt
      eHZZMnRmYzNSdmNDSXNJQ0pwYm1SbGVDSTZJREI5IiwgInAiOiAiYWJjZGVmZ2gifR35eHQAAAER
      AAAASxLwKuYLOmV2ZW50LXR5cGUHAAVjaHVuaw06Y29udGVudC10eXBlBwAQYXBwbGljYXRpb24v
      anNvbg06bWVzc2FnZS10eXBlBwAFZXZlbnR7ImJ5dGVzIjogImV5SjBlWEJsSWpvZ0ltMWxjM05o
      WjJWZlpHVnNkR0VpTENBaVpHVnNkR0VpT2lCN0luTjBiM0JmY21WaGMyOXVJam9nSW1WdVpGOTBk
      WEp1SW4wc0lDSjFjMkZuWlNJNklIc2lhVzV3ZFhSZmRHOXJaVzV6SWpvZ01Td2dJbTkxZEhCMWRG
      OTBiMnRsYm5NaU9pQXhOMzE5IiwgInAiOiAiYWJjZGVmZ2gifbj19XkAAACZAAAAS1g6AhALOmV2
      ZW50LXR5cGUHAAVjaHVuaw06Y29udGVudC10eXBlBwAQYXBwbGljYXRpb24vanNvbg06bWVzc2Fn
      ZS10eXBlBwAFZXZlbnR7ImJ5dGVzIjogImV5SjBlWEJsSWpvZ0ltMWxjM05oWjJWZmMzUnZjQ0o5
      IiwgInAiOiAiYWJjZGVmZ2gifYaVw5k=
  # The client gets:
  #   text: Let me look.
  #   call: Bash {"command":"ls"}
  mended:
    reply:
      body: !!binary |
        AAABYQAAAEvrIsopCzpldmVudC10eXBlBwAFY2h1bmsNOmNvbnRlbnQtdHlwZQcAEGFwcGxpY2F0
        aW9uL2pzb24NOm1lc3NhZ2UtdHlwZQcABWV2ZW50eyJieXRlcyI6ICJleUowZVhCbElqb2dJbTFs
        YzNOaFoyVmZjM1JoY25RaUxDQWliV1Z6YzJGblpTSTZJSHNpYVdRaU9pQWliWE5uWHpFaUxDQWlk
        SGx3WlNJNklDSnRaWE56WVdkbElpd2dJbkp2YkdVaU9pQWlZWE56YVhOMFlXNTBJaXdnSW0xdlpH
        VnNJam9nSW0waUxDQWlZMjl1ZEdWdWRDSTZJRnRkTENBaWRYTmhaMlVpT2lCN0ltbHVjSFYwWDNS
        dmEyVnVjeUk2SURFc0lDSnZkWFJ3ZFhSZmRHOXJaVzV6SWpvZ01UZDlmWDA9IiwgInAiOiAiYWJj
        ZGVmZ2gifWT97TkAAADxAAAAS/F4PpwLOmV2ZW50LXR5cGUHAAVjaHVuaw06Y29udGVudC10eXBl
        BwAQYXBwbGljYXRpb24vanNvbg06bWVzc2FnZS10eXBlBwAFZXZlbnR7ImJ5dGVzIjogImV5SjBl
        WEJsSWpvZ0ltTnZiblJsYm5SZllteHZZMnRmYzNSaGNuUWlMQ0FpYVc1a1pYZ2lPaUF3TENBaVky
        OXVkR1Z1ZEY5aWJHOWpheUk2SUhzaWRIbHdaU0k2SUNKMFpYaDBJaXdnSW5SbGVIUWlPaUFpSW4x
        OSIsICJwIjogImFiY2RlZmdoIn38ZMmSAAAA5wAAAEse2Fy+CzpldmVudC10eXBlBwAFY2h1bmsN
        OmNvbnRlbnQtdHlwZQcAEGFwcGxpY2F0aW9uL2pzb24NOm1lc3NhZ2UtdHlwZQcABWV2ZW50eyJi
        eXRlcyI6ImV5SjBlWEJsSWpvaVkyOXVkR1Z1ZEY5aWJHOWphMTlrWld4MFlTSXNJbWx1WkdWNElq
        b3dMQ0prWld4MFlTSTZleUowZVhCbElqb2lkR1Y0ZEY5a1pXeDBZU0lzSW5SbGVIUWlPaUpNWlhR
        Z2JXVWdiRzl2YXk1Y2JpSjlmUT09In1L4A4xAAAAkQAAAEtoSknRCzpldmVudC10eXBlBwAFY2h1
        bmsNOmNvbnRlbnQtdHlwZQcAEGFwcGxpY2F0aW9uL2pzb24NOm1lc3NhZ2UtdHlwZQcABWV2ZW50
        eyJieXRlcyI6ICJleUowZVhCbElqb2dJbkJwYm1jaWZRPT0iLCAicCI6ICJhYmNkZWZnaCJ9KAjm
        agAAALEAAABLqYtm1Qs6ZXZlbnQtdHlwZQcABWNodW5rDTpjb250ZW50LXR5cGUHABBhcHBsaWNh
        dGlvbi9qc29uDTptZXNzYWdlLXR5cGUHAAVldmVudHsiYnl0ZXMiOiAiZXlKMGVYQmxJam9nSW1O
        dmJuUmxiblJmWW14dlkydGZjM1J2Y0NJc0lDSnBibVJsZUNJNklEQjkiLCAicCI6ICJhYmNkZWZn
        aCJ9Hfl4dAAAAQcAAABL/VBIxAs6ZXZlbnQtdHlwZQcABWNodW5rDTpjb250ZW50LXR5cGUHABBh
        cHBsaWNhdGlvbi9qc29uDTptZXNzYWdlLXR5cGUHAAVldmVudHsiYnl0ZXMiOiJleUowZVhCbElq
        b2lZMjl1ZEdWdWRGOWliRzlqYTE5emRHRnlkQ0lzSW1sdVpHVjRJam94TENKamIyNTBaVzUwWDJK
        c2IyTnJJanA3SW5SNWNHVWlPaUowYjI5c1gzVnpaU0lzSW1sa0lqb2lkRzFLYkRkUmEyRlNJaXdp
        Ym1GdFpTSTZJa0poYzJnaUxDSnBibkIxZENJNmUzMTlmUT09In2MQwhtAAAA/wAAAEtOSID9Czpl
        dmVudC10eXBlBwAFY2h1bmsNOmNvbnRlbnQtdHlwZQcAEGFwcGxpY2F0aW9uL2pzb24NOm1lc3Nh
        Z2UtdHlwZQcABWV2ZW50eyJieXRlcyI6ImV5SjBlWEJsSWpvaVkyOXVkR1Z1ZEY5aWJHOWphMTlr
        Wld4MFlTSXNJbWx1WkdWNElqb3hMQ0prWld4MFlTSTZleUowZVhCbElqb2lhVzV3ZFhSZmFuTnZi
        bDlrWld4MFlTSXNJbkJoY25ScFlXeGZhbk52YmlJNkludGNJbU52YlcxaGJtUmNJanBjSW14elhD
        SjlJbjE5In3mamLmAAAAmwAAAEsi+lFwCzpldmVudC10eXBlBwAFY2h1bmsNOmNvbnRlbnQtdHlw
        ZQcAEGFwcGxpY2F0aW9uL2pzb24NOm1lc3NhZ2UtdHlwZQcABWV2ZW50eyJieXRlcyI6ImV5SjBl
        WEJsSWpvaVkyOXVkR1Z1ZEY5aWJHOWphMTl6ZEc5d0lpd2lhVzVrWlhnaU9qRjkifU806ekAAAEP
        AAAAS80gAwULOmV2ZW50LXR5cGUHAAVjaHVuaw06Y29udGVudC10eXBlBwAQYXBwbGljYXRpb24v
        anNvbg06bWVzc2FnZS10eXBlBwAFZXZlbnR7ImJ5dGVzIjoiZXlKMGVYQmxJam9pYldWemMyRm5a
        VjlrWld4MFlTSXNJbVJsYkhSaElqcDdJbk4wYjNCZmNtVmhjMjl1SWpvaWRHOXZiRjkxYzJVaUxD
        SnpkRzl3WDNObGNYVmxibU5sSWpwdWRXeHNmU3dpZFhOaFoyVWlPbnNpYVc1d2RYUmZkRzlyWlc1
        eklqb3hMQ0p2ZFhSd2RYUmZkRzlyWlc1eklqb3hOMzE5In2qTxV2AAAAmQAAAEtYOgIQCzpldmVu
        dC10eXBlBwAFY2h1bmsNOmNvbnRlbnQtdHlwZQcAEGFwcGxpY2F0aW9uL2pzb24NOm1lc3NhZ2Ut
        dHlwZQcABWV2ZW50eyJieXRlcyI6ICJleUowZVhCbElqb2dJbTFsYzNOaFoyVmZjM1J2Y0NKOSIs
        ICJwIjogImFiY2RlZmdoIn2GlcOZ
  report:
    provider: bedrock
    protocol: bedrock-invoke
    repairs:
    - {rule: hermes, place: 'reply, characters 13-84', summary: text became a call to Bash, before: '<tool_call>{"name": "Bash", "arguments": {"command": "ls"}}</tool_call>', after: [{arguments: '{"command":"ls"}', id: tmJl7QkaR, name: Bash}]}
    reply_tool_call_count: 1
    model: us.anthropic.claude-sonnet-4-6
    valid_calls_after: 1
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
    status: 200
  end: true

- recorded: true
  url: https://bedrock-runtime.us-east-1.amazonaws.com/model/us.anthropic.claude-sonnet-4-6/invoke
  name: rcf07b281
  based_on: rcf07b281
  request: $same
  # The model:
  #   text: Let me look.
  #   text: <tool_call>{"name": "Bash", "arguments": {"command": "ls"}}</tool_call>
  reply:
    status: 200
    content_type: application/json
    body:
      id: msg_1
      type: message
      role: assistant
      model: m
      content:
      - type: text
        text: |-
          Let me look.
          <tool_call>{"name": "Bash", "arguments": {"command": "ls"}}</tool_call>
      usage:
        input_tokens: 1
        output_tokens: 17
      stop_reason: end_turn
    body_spelling: spaced
  # The client gets:
  #   text: Let me look.
  #   call: Bash {"command":"ls"}
  mended:
    reply:
      body:
        id: msg_1
        type: message
        role: assistant
        model: m
        content:
        - type: text
          text: |
            Let me look.
        - type: tool_use
          id: tmJl7QkaR
          name: Bash
          input:
            command: ls
        usage:
          input_tokens: 1
          output_tokens: 17
        stop_reason: tool_use
        stop_sequence: null
  report: $same
  end: true
