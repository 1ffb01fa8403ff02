"""An Ansible inventory, loaded, merged and checked into declared hosts."""
