"""User equilibrium on any directed links: no driver can arrive sooner by another route."""
