from hermes_ops.cli.main import entry

entry()
