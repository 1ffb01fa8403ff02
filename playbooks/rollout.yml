# From a plain Hermes to a connected fleet, one phase at a time. Any failure stops it, and :8642 opens last.
# Pick phases with --tags: base, bots, routines, groups, peers.
- name: 0. The default profiles, and Desktop's backend
  hosts: all
  tags: base
  max_fail_percentage: 0
  tasks:
    - apply: {skip: [profiles, routines]}
    - probe: {skip: [profiles]}

- name: 1. Bots
  hosts: all
  tags: bots
  max_fail_percentage: 0
  tasks:
    - apply: {skip: [routines, api_server]}
    - probe: {skip: [api_server]}

- name: 2. Routines
  hosts: all
  tags: routines
  max_fail_percentage: 0
  tasks:
    - apply: {skip: [api_server]}
    - probe: {skip: [api_server], dm: false}

- name: 3. Groups
  hosts: all
  tags: groups
  tasks:
    - pause: {prompt: "Groups are made in Desktop, and need no open port. Press Enter to go on to peers."}

- name: 4. The API server, and peers
  hosts: all
  tags: peers
  max_fail_percentage: 0
  tasks:
    - preflight: {}
    - apply: {}
    - probe: {dm: false}
