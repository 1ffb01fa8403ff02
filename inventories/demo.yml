# What `hermes-ops demo` applies: two Hermes homes on this machine. The demo fills in the variable `demo`.
all:
  vars:
    ansible_connection: local
    hermes:
      fleet: demo
      home: "{{ inventory_dir }}/homes/{{ inventory_hostname }}"
      bin: "{{ demo.hermes }}"
      gateway: {supervisor: process}
      env: {OFFLINE_KEY: not-a-real-key}
      config:
        model: {provider: "custom:offline", default: stub-1}
        providers:
          offline: {base_url: "{{ demo.model }}", key_env: OFFLINE_KEY}
        security: {allow_lazy_installs: false, tirith_enabled: false}
        model_catalog: {enabled: false}
  hosts:
    laptop:
      hermes:
        api_server: {enabled: true, port: "{{ demo.ports[0] }}"}
        peers:
          - {to: server, both_ways: true}
    server:
      hermes:
        api_server: {enabled: true, port: "{{ demo.ports[1] }}"}
