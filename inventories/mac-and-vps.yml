# yaml-language-server: $schema=inventory.schema.json
# A Mac that develops and reviews, and a VPS that operates, monitors and serves Desktop.
all:
  vars:
    hermes:
      fleet: home
      profile_defaults:
        create: {clone: default}
        config: {approvals: {mode: smart}}
  hosts:
    mac:
      ansible_connection: local
      hermes:
        machine: my-macbook
        sleeps: true
        address: 100.64.0.1
        peers:
          - {to: vps, note: Production operations}
        profiles:
          mac-dev:
            description: Edits projects and runs tests on the Mac. Never deploys.
            soul: {template: developer.md.j2}
            config: {terminal: {cwd: ~/src}}
            bot: {title: Developer}
          reviewer:
            description: Reviews changes on the Mac. Changes nothing.
            soul: {template: reviewer.md.j2}
            bot: {title: Reviewer}
    vps:
      ansible_host: vps.example.net
      ansible_user: ops
      hermes:
        address: 100.64.0.2
        api_server: {enabled: true}
        serve:
          enabled: true
          username: admin
          password: "{{ lookup('env', 'HERMES_SERVE_PASSWORD') }}"
        profiles:
          ops-vps:
            description: Operates the workloads on the VPS. Never assumes the Mac's files.
            soul: {template: ops.md.j2}
            gateway: {state: running}
            bot: {title: Ops}
            routines:
              digest: {schedule: "0 8 * * *", prompt: Summarise last night's logs.}
          monitor-vps:
            description: Watches the VPS and reports. Changes nothing.
            soul: {template: monitor.md.j2}
            gateway: {state: running}
            bot: {title: Monitor}
            routines:
              disks:
                schedule: every 1h
                prompt: Check disk and memory use. If both are under 85%, answer only [SILENT].
