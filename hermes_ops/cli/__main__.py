from hermes_ops.cli.main import main

main(prog_name="hermes-ops")
