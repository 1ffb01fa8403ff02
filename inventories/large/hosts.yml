# yaml-language-server: $schema=../inventory.schema.json
all:
  children:
    control:
      hosts:
        control:
    workers:
      children:
        staging:
          hosts:
            staging[1:2]:
        production:
          hosts:
            worker[01:24]:
