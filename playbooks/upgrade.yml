# To each host's install.version, or with `-e version=0.19.0` to that one.
- name: Upgrade
  hosts: all
  tasks:
    - name: Back up
      backup: {}
    - name: One canary, then the rest
      update: {to: "{{ version | default(none) }}", canary: 1}
    - name: Check every connection
      probe: {dm: false}
