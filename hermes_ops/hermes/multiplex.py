"""The settings that decide whether one gateway serves every profile."""

SWITCH = ("gateway", "multiplex_profiles")
SWITCHES = (SWITCH, ("multiplex_profiles",))  # the second wins
VARIABLE = "GATEWAY_MULTIPLEX_PROFILES"  # and this beats both
# Where multiplexing is the default, a named profile's own gateway starts only with this.
STANDALONE = ("gateway", "standalone")
# Unless this is false, newer updaters merge a home's gateways into one.
AUTO_MIGRATION = ("gateway", "auto_multiplex_migration")
