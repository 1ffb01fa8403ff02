"""What a host's facts come to, for the commands that only look. Pure, like the planners."""
