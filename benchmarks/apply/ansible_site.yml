# The job for Ansible.
- hosts: all
  tasks:
    - name: Read config.yaml
      ansible.builtin.slurp:
        src: "~/{{ item.folder }}/config.yaml"
      loop: "{{ profiles }}"
      register: configs

    - name: Merge the declared keys
      ansible.builtin.copy:
        dest: "~/{{ item.item.folder }}/config.yaml"
        content: "{{ wanted | to_nice_yaml }}"
      vars:
        current: "{{ item.content | b64decode | from_yaml }}"
        wanted: "{{ current | combine(item.item.config, recursive=true) }}"
      when: wanted != current
      loop: "{{ configs.results }}"

    - name: Set the .env keys
      ansible.builtin.lineinfile:
        path: "~/{{ item.0.folder }}/.env"
        regexp: "^{{ item.1.key }}="
        line: "{{ item.1.key }}={{ item.1.value }}"
      loop: "{{ profiles | product(env | dict2items) }}"

    - name: Write SOUL.md
      ansible.builtin.template:
        src: soul.j2
        dest: "~/{{ item.folder }}/SOUL.md"
      vars:
        profile: "{{ item.name }}"
      loop: "{{ profiles }}"

    - name: The gateway is alive
      ansible.builtin.shell: >-
        kill -0 $(sed -E 's/.*"pid": *([0-9]+).*/\1/' ~/.hermes/gateway.pid)
      changed_when: false
