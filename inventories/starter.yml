# yaml-language-server: $schema=inventory.schema.json
# Only what is named here is managed. After each edit: hermes-ops plan, then hermes-ops apply.
all:
  vars:
    hermes:
      fleet: home
      profile_defaults:
        config: {approvals: {mode: smart}}
  hosts:
    laptop:
      ansible_connection: local
      hermes:
        machine: my-laptop  # on anyone else's machine, this host is skipped
        sleeps: true
        # 1. A bot for your projects. A clone takes the model and its key, and no messaging token.
        # profiles:
        #   dev:
        #     create: {clone: default}
        #     soul: {template: developer.md.j2}
        #     config: {terminal: {cwd: ~/src}}
        #     bot: true
        #
        # 4. Last, and only once a bot has to start conversations on the server by itself:
        # peers: [vps]
    vps:
      ansible_host: vps.example.net  # whatever `ssh` reaches
      hermes:
        gateway: {state: running}
        # 2. A bot for the server.
        # profiles:
        #   ops:
        #     create: {clone: default}
        #     soul: {template: ops.md.j2}
        #     gateway: {state: running}
        #     bot: true
        #     # 3. Routines belong on the machine that never sleeps.
        #     routines:
        #       digest: {schedule: "0 8 * * *", prompt: Summarise last night's logs.}
        #
        # 4. The API server is a shell behind a key. Run `hermes-ops preflight` before you open it.
        # address: tailscale
        # api_server: {enabled: true}
