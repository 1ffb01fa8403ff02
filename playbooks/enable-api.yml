# Opens the API servers that the inventory declares, once every host has passed its preflight.
- name: Enable the API server
  hosts: all
  max_fail_percentage: 0
  tasks:
    - name: May the port be opened?
      preflight: {}
    - name: Open it, and register its callers
      apply: {}
    - name: Check it, from its host and from each caller
      probe: {dm: false}
