ansible_user: hermes
hermes:
  fleet: platform
  address: tailscale
  install: {method: pip, version: 0.19.0}
  rollout: {canary: 1, serial: ["25%"], max_fail_percentage: 10}
  config:
    model: {provider: openrouter, default: "{{ model }}"}
    approvals: {mode: smart}
  env:
    OPENROUTER_API_KEY: "{{ lookup('pipe', 'pass show hermes/openrouter') }}"
model: anthropic/claude-sonnet-4.6
