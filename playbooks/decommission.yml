# hermes-ops run decommission --limit HOST
# It also works on a host that is gone. Afterwards, remove the host from the inventory.
- name: Decommission
  hosts: "{{ ansible_limit }}"
  retire: true
  tasks:
    - name: Remove it from its callers, and close its port
      apply: {}
    - name: Rotate each key that it knew
      rotate: {}
      when: key_was_known
