version: 1
oauth:
  - sign_in: [127.0.0.1/auth, 127.0.0.1/device/auth, 127.0.0.1/request]
    token: [127.0.0.1/token]
    when_scope: cloud
    add: [models]
