"""What the columns of roads say of driving, whatever the format."""
