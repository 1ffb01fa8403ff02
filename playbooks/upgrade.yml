# To each host's install.version, or with `-e version=0.19.0` to that one.
- name: Upgrade
  hosts: all
  vars: {version: null}  # or an inventory's own variable of that name would override the pins
  tasks:
    - name: Back up
      backup: {}
    - name: One canary, then the rest
      update: {to: "{{ version }}", canary: 1}
    - name: Check every connection
      probe: {dm: false}
