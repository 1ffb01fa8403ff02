# The whole inventory, then the checks that cost nothing. apply itself sends a DM along each new connection.
- name: Site
  hosts: all
  tasks:
    - name: Reconcile
      apply: {}
    - name: Check
      probe: {dm: false}
