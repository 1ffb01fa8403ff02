"""A throw-away local fleet of real Hermes, with an offline model."""
