hermes:
  install: {version: latest}
