hermes:
  gateway: {state: running}
  peers: [workers]
  env:
    TELEGRAM_BOT_TOKEN: {required: true}
