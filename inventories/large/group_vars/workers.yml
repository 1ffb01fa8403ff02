hermes:
  api_server: {enabled: true}
  soul: {template: ops.md.j2}
