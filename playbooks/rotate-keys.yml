# A new API key for each host in the limit, and a new copy for each of its callers.
- name: Rotate keys
  hosts: all
  tasks:
    - name: Rotate
      rotate: {}
    - name: Check every connection
      probe: {dm: false}
