# yaml-language-server: $schema=inventory.schema.json
# One gateway on the hub serves three bots. The spokes call two of them, and the hub calls every spoke.
# On Hermes 0.19, which has one key for a multiplexed gateway, each of those two needs `allow: [shared_key]`.
all:
  vars:
    hermes:
      fleet: office
      address: tailscale
      api_server: {enabled: true}
  hosts:
    hub:
      hermes:
        gateway: {multiplex: true}
        peers: [spokes]
        profiles:
          research:
            create: {clone: default}
            api_server: {enabled: true}
          triage:
            create: {clone: default}
            api_server: {enabled: true}
  children:
    spokes:
      hosts:
        spoke[1:3]:
      vars:
        hermes:
          peers: [hub/research, hub/triage]
