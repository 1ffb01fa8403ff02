"""What is known of Hermes: paths, names, features, failure reasons."""
