# Changes nothing. With `-e dm=false` it spends no model turn either.
- name: Health
  hosts: all
  vars: {dm: true}
  tasks:
    - name: Is it as declared?
      status: {}
      register: declared
      ignore_errors: true
    - name: Is it safe?
      audit: {}
      register: safe
      ignore_errors: true
    - name: Does it answer?
      probe: {dm: "{{ dm }}"}
    - name: Verdict
      assert:
        that: [declared is succeeded, safe is succeeded]
