timezone: Europe/Lisbon  # by hand
