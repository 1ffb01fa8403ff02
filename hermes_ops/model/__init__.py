"""The values that the controller and hosts share."""
