"""A laptop's side of a team's server, after `setup --url`."""
