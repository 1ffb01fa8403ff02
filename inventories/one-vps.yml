# yaml-language-server: $schema=inventory.schema.json
# Where most fleets start: one VPS with :8642 closed, and a `hermes serve` that a container runs.
all:
  hosts:
    vps:
      ansible_host: vps.example.net
      ansible_user: ops
      hermes:
        address: 100.64.0.2
        config: {approvals: {mode: smart}}
        gateway: {state: running}
        api_server: {enabled: false}
        serve: {enabled: true, bind: 100.64.0.2, supervisor: external}  # probed, never touched
        profiles:
          tickets:
            description: Answers support tickets on the VPS.
