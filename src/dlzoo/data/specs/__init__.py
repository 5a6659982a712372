"""What examples look like, and how they become a network's inputs. Each run stores one spec."""
